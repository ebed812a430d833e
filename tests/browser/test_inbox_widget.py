"""The inbox and the real widget, face to face."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.browser.widget import open_site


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


@pytest.mark.browser_errors("default-src 'none'")
def test_a_cards_picture_is_fetched_with_no_referrer_and_leaves_no_gap_when_forbidden(
    tmp_path, new_page, staff_page, screenshot
):
    Image.radial_gradient("L").save(picture := tmp_path / "mug.png")
    referrers = []

    def serve(route):
        referrers.append(route.request.headers.get("referer"))
        route.fulfill(path=picture)

    with open_site(tmp_path) as site:
        strict = site.visit(new_page()).open().ask_for_person()
        site.server.shell(f"""
from support.models import Message
card = dict(kind="product", title="Mug", image="https://cdn.test/mug.png")
Message.objects.filter(conversation="{strict.id}").update(extra=dict(cards=[card]))""")
        strict.page.reload()
        expect(strict.log.locator(".card").first).to_have_text("Mug")
        expect(strict.log.locator("img")).to_have_count(0)

        lax, sam = new_page(bypass_csp=True), staff_page(site.server, "agent")
        for page in [lax, sam]:
            page.route("https://cdn.test/*", serve)
        site.visit(lax).open().panel.locator(".entry").click()
        sam.goto(f"{site.server.url}/admin/inbox/")
        sam.locator(".row").click()
        for name, page in {"widget-picture": lax, "inbox-picture": sam}.items():
            expect(page.locator(".card img").first).to_have_js_property("naturalWidth", 256)
            screenshot(page, name)
        assert len(referrers) >= 2
        assert not any(referrers)
