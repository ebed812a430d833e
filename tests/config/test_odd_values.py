"""NULs, halves of surrogate pairs, and dates and numbers at the ends of their range, at each door."""

import hmac
import json
import time
from copy import deepcopy

import jwt
import pytest
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client
from django.urls import reverse
from websockets import ConnectionClosed
from websockets.sync.client import connect

from escalations.models import Escalation
from orders.models import Coupon, Product
from support.models import Policy
from tests import servers
from tests.cast import api_for, store_data

TEXTS = ["a\x00b", "a\ud800b"]
DATES = ["0001-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"]
NUMBERS = [10**30, -(10**30), 2**31, "1e999999", "NaN"]
ZONES = ["Asia/Tokyo", "America/Los_Angeles"]


def send(api, method, url, body):
    return api.generic(method, url, json.dumps(body), "application/json")


def is_refusal(response, status=400):
    return response.status_code == status and {"code", "category"} <= response.json().keys()


def leaves(data, path=()):
    if isinstance(data, dict | list):
        for key, part in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(part, (*path, key))
    else:
        yield path


def spoilt(data, path, value):
    holder = copy = deepcopy(data)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return copy


@pytest.fixture
def owner(shop):
    (client := Client()).force_login(User.objects.create_superuser("owner"))
    return client


@pytest.fixture
def case(chat):
    chat.say("I want to talk to a human")
    return Escalation.objects.get()


@pytest.mark.parametrize(("text", "cause"), [(TEXTS[0], "NUL"), (TEXTS[1], "surrogate")])
def test_a_review_that_cannot_be_stored_is_refused_by_name(shop, tmp_path, text, cause):
    product = store_data()["products"][0] | {"id": "new", "reviews": [{"rating": 5, "text": text}]}
    product["variants"] = [{"sku": "NEW", "price": "1.00"}]
    response = send(api_for("shop"), "PUT", "/api/v1/store/products/new/", product)
    assert is_refusal(response)
    assert response.json()["message"].startswith("reviews[0].text: ")
    (file := tmp_path / "store.json").write_text(json.dumps({"products": [product]}))
    with pytest.raises(CommandError, match=rf"products\[0\].reviews\[0\].text: .*{cause}"):
        call_command("import_data", file)
    assert not Product.objects.filter(id="new").exists()


@pytest.mark.parametrize("kind", ["products", "customers", "orders"])
def test_no_value_in_any_field_crashes_the_shop_api_or_what_reads_it_back(shop, kind):
    api, entry = api_for("shop"), store_data()[kind][0]
    url = f"/api/v1/store/{kind}/{entry.get('id') or entry['number']}/"
    for path in leaves(entry):
        for value in [*TEXTS, *DATES, *NUMBERS]:
            with transaction.atomic():
                response = send(api, "PUT", url, spoilt(entry, path, value))
                assert response.status_code in (200, 204, 400, 409), (path, value)
                assert b"OUT_OF_RANGE" not in response.content, (path, value)  # it names no field
                transaction.set_rollback(True)


@pytest.mark.parametrize("date", [*DATES, "9999-12-31T00:00:00Z"])
@pytest.mark.parametrize("field", ["placed_at", "promised_at"])
def test_a_date_at_the_end_of_the_calendar_is_refused_by_name(shop, field, date):
    order = store_data()["orders"][0] | {"number": "7001", field: date}
    response = send(api_for("shop"), "PUT", "/api/v1/store/orders/7001/", order)
    assert is_refusal(response)
    assert response.json()["message"].startswith(field)


def test_a_coupon_that_is_meant_never_to_expire_is_taken(owner, settings, tmp_path):
    settings.TIME_ZONE = ZONES[0]
    coupon = {"code": "ALWAYS", "percent": 5, "expires_at": "9999-12-31T23:59:59Z"}
    (file := tmp_path / "store.json").write_text(json.dumps({"coupons": [coupon]}))
    call_command("import_data", file)
    assert "ALWAYS" in owner.get("/admin/orders/coupon/").text


@pytest.mark.parametrize(
    "arguments",
    [
        *(json.dumps({"order": text}) for text in TEXTS),
        *(json.dumps({text: "1002"}) for text in TEXTS),
        '{"order": 1e999}',
        '{"order": ' + "[" * 300 + "]" * 300 + "}",
    ],
    ids=range(6),
)
def test_what_staff_give_a_tool_is_refused_if_it_cannot_be_stored(case, arguments):
    api = api_for("agent")
    api.post(f"/api/v1/escalations/{case.pk}/claim/")
    body = f'{{"tool": "cancel_order", "arguments": {arguments}}}'
    url = f"/api/v1/inbox/conversations/{case.conversation_id}/quotes/"
    response = api.generic("POST", url, body, "application/json")
    assert is_refusal(response)
    assert response.json()["message"].startswith("arguments")


@pytest.mark.parametrize("until", ["9999-12-31T00:00:00Z", *DATES])
def test_a_snooze_cannot_reach_the_end_of_the_calendar(case, until):
    api = api_for("agent")
    api.post(f"/api/v1/escalations/{case.pk}/claim/")
    assert is_refusal(send(api, "POST", f"/api/v1/escalations/{case.pk}/snooze/", {"until": until}))


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1/store/orders/10%0001/",
        "/api/v1/store/orders/%ED%A0%80/",
        "/api/v1/conversations/%00/",
        f"/api/v1/escalations/{10**30}/",
        "/api/v1/no-such-thing/",
    ],
)
def test_an_api_path_that_names_nothing_is_a_404_in_json(shop, path):
    assert is_refusal(api_for("shop" if "store" in path else "agent").get(path), 404)


def test_errors_from_outside_an_api_view_are_json_too(shop, monkeypatch):
    client = Client(raise_request_exception=False)
    assert is_refusal(client.post("/api/v1/conversations/", headers={"Host": "a\x00b"}))
    monkeypatch.setattr("support.conversations.customer.tokens.new_token", None)
    assert is_refusal(client.post("/api/v1/conversations/", {}, "application/json"), 500)


@pytest.mark.parametrize(
    ("claims", "header"),
    [
        *(({"sub": text}, {}) for text in TEXTS),
        *(({"sub": f"mailto:{text}@example.com"}, {}) for text in TEXTS),
        *(({name: 10**30}, {}) for name in ("exp", "auth_time", "nbf")),
        ({"exp": float("inf")}, {}),
        ({}, {"crit": [TEXTS[1]]}),
    ],
    ids=range(9),
)
def test_an_identity_token_with_such_a_claim_is_invalid(shop, client, claims, header):
    def part(data):
        return jwt.utils.base64url_encode(json.dumps(data).encode()).decode()

    claims = {"sub": "c1", "exp": int(time.time()) + 60} | claims
    signed = f"{part({'alg': 'HS256'} | header)}.{part(claims)}"
    signature = hmac.digest(settings.IDENTITY_SECRET.encode(), signed.encode(), "sha256")
    token = f"{signed}.{jwt.utils.base64url_encode(signature).decode()}"
    response = client.post("/api/v1/conversations/", {"identity": token}, "application/json")
    assert is_refusal(response, 401)


@pytest.mark.parametrize("zone", ZONES)
def test_no_search_filter_or_address_crashes_a_staff_page(owner, case, settings, zone):
    settings.TIME_ZONE = zone
    odd = ["a\x00b", str(10**30), "0001-01-01", "9999-12-31"]
    pages = {"/admin/inbox/": ["q", "queue", "c"], "/admin/privacy/": ["q"]}
    for model in admin.site._registry:
        url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        dates = [f.name for f in model._meta.fields if f.get_internal_type() == "DateTimeField"]
        ends = [f"{name}{end}" for name in dates[:1] for end in ("__gte", "_from", "_to")]
        pages[url] = ["q", "p", "pk", *ends]
        for key in ("a%00b", 10**30):
            assert owner.get(f"{url}{key}/change/").status_code < 500
    for url, names in pages.items():
        for name in names:
            for value in odd:
                assert owner.get(url, {name: value}).status_code < 500


@pytest.mark.parametrize(("zone", "day"), [(ZONES[0], "0001-01-01"), (ZONES[1], "9999-12-31")])
def test_a_form_cannot_store_a_time_that_could_not_be_read_back(owner, settings, zone, day):
    settings.TIME_ZONE = zone
    time = "00:00" if day < "1" else "23:59"
    coupon = {"code": "ODD", "percent": 5, "amount": 0, "minimum": 0}
    page = owner.post(
        "/admin/orders/coupon/add/", coupon | {"expires_at_0": day, "expires_at_1": time}
    )
    assert (page.status_code, "is out of range" in page.text) == (400, True)
    assert not Coupon.objects.filter(code="ODD").exists()


def test_a_form_refuses_the_same_numbers_on_either_database(owner):
    url = f"/admin/support/policy/{Policy.current().pk}/change/"
    page = owner.post(url, {"proposal_minutes": 10**15})
    assert "32767" in page.context["adminform"].form.errors["proposal_minutes"][0]


@pytest.mark.parametrize("amount", ["9" * 30, "1e999999"])
def test_a_form_says_that_an_amount_is_too_long(owner, amount):
    page = owner.post("/admin/orders/coupon/add/", {"code": "ODD", "amount": amount})
    assert "digits" in str(page.context["adminform"].form.errors["amount"])


@pytest.mark.parametrize(
    ("charset", "status"),
    [("utf-7", 415), ("zlib", 415), ("idna", 415), ("UTF_8", 201), ("utf8mb4", 201)],
)
def test_a_request_cannot_name_a_codec_that_is_no_charset(server, charset, status):
    headers = {"Content-Type": f"application/json; charset={charset}"}
    with servers.client(server.url) as http:
        response = http.post("/api/v1/conversations/?a=b", content="{}", headers=headers)
    assert response.status_code == status


def test_an_id_of_thousands_of_digits_is_not_found(owner, case):
    step = f"/admin/inbox/{case.conversation_id}/step/?about={'9' * 5000}"
    for url in (step, f"/admin/escalations/badcase/{'9' * 5000}/export/"):
        assert owner.get(url).status_code == 404


@pytest.mark.parametrize("token", TEXTS, ids=["NUL", "surrogate"])
def test_a_socket_frame_with_such_text_is_a_bad_frame(server, token):
    with connect(server.chat().socket_url) as socket:
        socket.send(json.dumps({"token": token}))
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(10)
    assert closed.value.rcvd.code == 4400


def test_text_that_reaches_the_database_some_other_way_is_cleaned(shop):
    Product.objects.update(title=TEXTS[0], specs={TEXTS[1]: TEXTS[0]})
    assert Product.objects.values_list("title", "specs")[0] == ("a�b", {"a�b": "a�b"})
