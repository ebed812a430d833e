"""The script that shops embed, and the page where they set it up."""

import gzip
import re

import pytest
from django.contrib.auth.models import User

from audit.models import Event
from escalations.staff.roles import ensure_account
from support.channels.chat.widget import colours
from support.channels.chat.widget.bundle import SOURCE
from support.channels.chat.widget.strings import list_strings
from support.models import WidgetSettings

PAGE = "/admin/support/widgetsettings/1/change/"
SHOP = "https://shop.example"

pytestmark = pytest.mark.django_db


@pytest.fixture
def owner(client):
    WidgetSettings.load()
    client.force_login(User.objects.create_superuser("owner"))
    return client


def save(client, **fields):
    return client.post(PAGE, {"colour": "#0f766e"} | fields)


def test_the_whole_widget_is_at_most_20_kb_gzipped(client):
    response = client.get("/widget.js", headers={"Accept-Encoding": "gzip, br"})
    assert response["Content-Encoding"] == "gzip"
    assert len(response.content) <= 20_000
    assert gzip.decompress(response.content) == client.get("/widget.js").content


def test_the_script_is_fetched_again_only_once_the_settings_change(owner):
    cached = {"If-None-Match": owner.get("/widget.js")["ETag"]}
    assert owner.get("/widget.js", headers=cached).status_code == 304
    save(owner, name="Fern & Oak")
    assert '"name":"Fern & Oak"' in owner.get("/widget.js", headers=cached).text


def test_the_sources_use_exactly_the_strings_that_are_translated():
    code = "".join(path.read_text() for path in SOURCE.glob("*.js"))
    assert set(re.findall(r"\bT\.(\w+)", code)) == set(list_strings())


def test_contrast_is_measured_as_wcag_does():
    assert colours.contrast("#000000", "#ffffff") == pytest.approx(21)
    assert colours.contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize(
    "brand", ["#ffffff", "#000000", "#ffee00", "#777777", "#0000FF", "#ff0000"]
)
def test_text_stays_readable_whatever_the_colour(brand):
    palette = colours.palette(brand)
    assert colours.contrast(palette["on-brand"], brand) >= 4.5
    assert colours.contrast(palette["ink-light"], colours.LIGHT_SURFACE) >= 4.5
    assert colours.contrast(palette["ink-dark"], colours.DARK_SURFACE) >= 4.5


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("origins", "shop.example"),
        ("origins", "https://shop.example/cart"),
        ("origins", "https://*.example"),
        ("origins", f"{SHOP}\nnull"),
        ("colour", "red;}"),
        ("privacy_url", "javascript:alert(1)"),
    ],
)
def test_a_bad_setting_is_refused_beside_its_field(owner, field, value):
    response = save(owner, **{field: value})
    assert list(response.context["adminform"].form.errors) == [field]
    assert getattr(WidgetSettings.load(), field) != value


def test_a_site_can_chat_once_it_is_allowed_and_is_told_why_until_then(owner):
    def start():
        return owner.post(
            "/api/v1/conversations/", {}, "application/json", headers={"Origin": SHOP}
        )

    refused = start()
    assert (refused.status_code, refused["Access-Control-Allow-Origin"]) == (403, SHOP)
    assert "allowed origins" in refused.json()["message"]
    save(owner, origins="HTTPS://Shop.example:443/")
    assert start().status_code == 201
    assert Event.objects.get(name="widget.changed").actor == "owner"


@pytest.mark.parametrize("path", [PAGE, "/api/v1/escalations/", "/api/v1/store/orders/1001/"])
def test_even_an_allowed_site_cannot_read_what_is_for_staff(owner, path):
    save(owner, origins=SHOP)
    assert "Access-Control-Allow-Origin" not in owner.get(path, headers={"Origin": SHOP})


def test_a_support_agent_cannot_change_the_settings(client):
    WidgetSettings.load()
    client.force_login(ensure_account("sam", "agent"))
    assert save(client, origins=SHOP).status_code == 403
    assert WidgetSettings.load().origins == ""


def to_do(client):
    return [step.title for step in client.get(PAGE).context["steps"] if not step.done]


def test_a_new_shops_checklist_names_what_is_missing(owner, settings):
    settings.MAIL_IS_SET_UP = False
    assert to_do(owner) == [
        "E-mail",
        "Opening hours",
        "Currency",
        "Allowed origins",
        "Help articles",
        "Staff",
    ]


def test_the_checklist_ticks_off_what_has_been_done(shop, owner):
    ensure_account("sam", "agent")
    save(owner, origins=SHOP)
    assert to_do(owner) == ["Opening hours"]


def test_the_snippet_has_the_public_address(owner, settings):
    settings.PUBLIC_URL = "http://localhost:9000"  # a public one would ask for a second step
    assert "src=&quot;http://localhost:9000/widget.js&quot;" in owner.get(PAGE).text
