"""The inbox and the real widget, face to face."""

from PIL import Image
from playwright.sync_api import expect

from tests.browser.test_widget_site import open_site


def test_staff_see_a_photo_and_the_widget_shows_their_answer_but_not_their_note(
    tmp_path, new_page, staff_page, screenshot
):
    Image.radial_gradient("L").save(photo := tmp_path / "throw.png")
    with open_site(tmp_path) as site:
        sam, sue = staff_page(site.server, "agent"), staff_page(site.server, "supervisor")
        sue.goto(f"{site.server.url}/admin/inbox/")
        widget = site.visit(new_page()).open()
        widget.say("The throw in order 1004 arrived torn. I want a refund.", until="specialist")
        with widget.page.expect_file_chooser() as chooser:
            widget.button("Attach a photo").click()
        chooser.value.set_files(photo)

        for page in [sam, sue]:
            page.locator(".row").click()
        expect(sam.get_by_alt_text("Photo from the customer")).to_have_js_property(
            "naturalWidth", 256
        )
        sue.get_by_role("button", name="Private note").click()
        sue.locator("#draft").fill("The photo looks genuine")
        sue.locator("#draft").press("Enter")
        expect(sam.get_by_role("log")).to_contain_text("looks genuine")
        screenshot(sam, "inbox-photo")
        sam.get_by_role("button", name="Reject…").click()
        sam.get_by_label("Tell the customer why").fill("We'll send a new one instead.")
        sam.get_by_role("button", name="Reject", exact=True).click()
        widget.shows("We'll send a new one instead.")
        expect(widget.panel).not_to_contain_text("looks genuine")
