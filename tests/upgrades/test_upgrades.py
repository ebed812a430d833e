"""What a release stored opens whole today. When one of these fails, mend the migration."""

import json
import re

import pytest
from django_otp.oath import TOTP

from tests.servers import PASSWORD, client, environment, run, wait_for
from tests.upgrades.shops import RELEASES, Restored, Upgraded

DAY = 24 * 3600


@pytest.fixture(scope="module", params=RELEASES)
def upgraded(request, tmp_path_factory):
    with Upgraded(tmp_path_factory.mktemp("upgraded"), request.param) as shop:
        shop.first_seen = look_at(shop)
        yield shop


@pytest.fixture(scope="module", params=RELEASES)
def restored(request, tmp_path_factory):
    with Restored(tmp_path_factory.mktemp("restored"), request.param) as shop:
        shop.first_seen = look_at(shop)
        shop.run("set_mode", "full")
        yield shop


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


def look_at(shop):
    """Before any test has carried a conversation on."""
    chats = {name: shop.old_chat(name).state for name in shop.facts["chats"]}
    return chats, {number: shop.order(number) for number in shop.facts["orders"]}


def like(old, new):
    """`new` without the fields that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: like(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(like, old, new), *new[len(old) :]]
    return new


def check_history(shop):
    chats, orders = shop.first_seen
    assert like(shop.facts["orders"], orders) == shop.facts["orders"]
    for name, chat in shop.facts["chats"].items():
        said = chat["state"]["messages"]
        assert like(said, chats[name]["messages"][: len(said)]) == said
    refund = shop.old_chat("refund")
    photo = refund.before["messages"][-1]["extra"]["photo"]
    assert refund.http.get(f"photos/{photo}/").content.startswith(b"\xff\xd8")
    slip = re.search(r"/returns/\S+", shop.old_chat("return").before["messages"][-1]["text"])[0]
    assert client(shop.url).get(slip).status_code == 200
    assert "Stoneware Mug" in shop.chat().say("do you sell mugs?")["messages"][-1]["text"]


def check_half_done_task(shop):
    chat = shop.old_chat("half-done")
    chat.say("the shirt")
    assert chat.say("I changed my mind")["proposal"]["tool"] == "initiate_return"
    assert "$30.00" in chat.confirm()["messages"][-1]["text"]


def check_return(shop):
    shop.shell("""
from django.contrib.auth.models import User
from django.test import Client
from orders.models import Return
browser = Client(headers={"host": "localhost"})
browser.force_login(User.objects.get(username="supervisor"))
code = Return.objects.get(order="1005").pk
browser.post("/admin/orders/return/", {"action": "receive", "_selected_action": code})
""")
    assert shop.order("1005")["refunded"] == "30.00"


def check_erased_guest(shop):
    store = json.loads((shop.folder / "store.json").read_text())
    [order] = [each for each in store["orders"] if each["number"] == "3001"]
    now = shop.api("shop").put("/api/v1/store/orders/3001/", json=order).raise_for_status().json()
    assert (now["customer"], now["email"], now["address"]) == (
        shop.facts["orders"]["3001"]["customer"],
        "",
        None,
    )


def check_two_step(shop):
    app = TOTP(bytes.fromhex(shop.facts["seed"]))
    app.time += shop.shift
    with client(shop.url) as browser:
        browser.get("/admin/login/")
        form = {"username": "owner", "password": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        assert "authenticator app" in browser.post("/admin/login/", data=form).text
        assert browser.post("/admin/login/", data=form | {"code": f"{app.token():06}"}).is_redirect
        assert shop.facts["webhook_secret"] in browser.get("/admin/config/webhook/1/change/").text


def check_trail(shop):
    (old := shop.folder / "old-checkpoint.json").write_text(json.dumps(shop.facts["checkpoint"]))
    shop.chat().say("hello")
    kept = shop.folder / "audit-checkpoint.json"
    wait_for(lambda: json.loads(kept.read_text())["seal"] > shop.facts["checkpoint"]["seal"])
    assert "is intact" in shop.run("verify_audit", "--checkpoint", old)


CHECKS = pytest.mark.parametrize(
    "check",
    [
        check_history,
        check_half_done_task,
        check_return,
        check_erased_guest,
        check_two_step,
        check_trail,
    ],
    ids=lambda check: check.__name__.removeprefix("check_"),
)


@CHECKS
def test_an_upgraded_shop_keeps_its(upgraded, check):
    check(upgraded)


@CHECKS
def test_a_shop_restored_from_an_earlier_release_keeps_its(restored, check):
    check(restored)


def test_an_upgrade_leaves_every_card_and_conversation_as_it_was(upgraded):
    for name, chat in upgraded.facts["chats"].items():
        now = upgraded.first_seen[0][name]
        for field in ("control", "verified", "proposal", "cards", "suspended"):
            assert now[field] == chat["state"][field], (name, field)


def test_a_card_that_waited_through_an_upgrade_is_confirmed(upgraded):
    upgraded.old_chat("card").confirm()
    order = upgraded.order("1002")
    assert (order["status"], order["refunded"]) == ("cancelled", "44.50")
    assert "is intact" in upgraded.run("verify_audit")


def test_a_request_that_waited_through_an_upgrade_is_approved(upgraded):
    chat, staff = upgraded.old_chat("approval"), upgraded.api("supervisor")
    [waiting] = staff.get("/api/v1/escalations/", params={"conversation": chat.id}).json()[
        "results"
    ]
    seen = {"seen": chat.state["messages"][-1]["seq"]}
    staff.post(f"/api/v1/escalations/{waiting['id']}/approve/", json=seen).raise_for_status()
    chat.settled()
    assert upgraded.order("1004")["refunded"] == "80.00"
    assert "is intact" in upgraded.run("verify_audit")


def test_what_was_paid_or_promised_before_an_upgrade_is_not_offered_again(upgraded):
    chat = upgraded.old_chat("staff task")
    assert chat.say("the lamp in order 2004 arrived broken, refund please")["proposal"] is None
    state = upgraded.chat().say("both mugs in order 1001 arrived broken, refund please")
    assert "$29.00" not in state["messages"][-1]["text"]


def test_an_upgraded_shop_s_next_backup_keeps_its_guests_and_trail_without_its_key(
    upgraded, tmp_path
):
    upgraded.run("backup", backup := tmp_path / "shop.zip")
    run("restore", backup, env=(env := environment(tmp_path / "new")))
    assert (tmp_path / "new/secret-key").read_text() != (upgraded.folder / "secret-key").read_text()
    run("import_data", upgraded.folder / "store.json", env=env)
    code = "from orders.models import Order; o = Order.objects.get(pk=3001); print(o.customer_id, o.address)"
    guest = run("shell", "-v0", "--command", code, env=env).stdout.split()
    assert guest == [upgraded.facts["orders"]["3001"]["customer"], "None"]
    assert "is intact" in run("verify_audit", env=env).stdout


def test_a_restore_from_an_earlier_release_voids_what_was_waiting(restored):
    assert "in read-only mode. Requests made void: 2" in restored.said
    for name in ("card", "approval"):
        assert list(restored.first_seen[0][name]["cards"].values()) == ["void"]
    assert not (restored.folder / "restoring").exists()


def test_after_a_late_upgrade_the_old_card_has_expired_and_the_customer_asks_again(
    release, tmp_path
):
    with Upgraded(tmp_path, release, seconds_later=10 * DAY) as shop:
        chat = shop.old_chat("card")
        chat.http.post("identity/", json={"identity": shop.jwt("c1")}).raise_for_status()
        card = chat.before["proposal"]["id"]
        assert chat.http.post(f"actions/{card}/confirm/").status_code == 409
        chat.say("cancel order 1002")
        chat.confirm()
        assert shop.order("1002")["refunded"] == "44.50"
