"""A line is worth what was paid for it, in its currency's own coins."""

from decimal import Decimal

import pytest
from django.core.management import CommandError, call_command

from orders import models
from tests.cast import Chat, api_for, order, store_data, stored_order
from tests.escalations.desk import Staff
from tests.gate_driver import GateDriver
from tests.orders.exports import LEGACY, SHIPPED, table
from tests.orders.exports import order as exported

SCARF, RING = ("1", "Wool Scarf", "40.00", "SCARF"), ("1", "Key Ring", "10.00", "RING")
BEANS, KETTLE = ("1", "Coffee Beans", "30.00", "BEANS"), ("1", "Kettle", "30.00", "KETTLE")


@pytest.fixture
def load(db, tmp_path, monkeypatch):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow

    def run(*texts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        call_command("import_data", *paths, verbosity=0)

    return run


def export_of(lines, column=None, values=(), **cells):
    rows = exported(lines, **{"Shipping": "0.00"} | SHIPPED | cells)
    for row, value in zip(rows, values, strict=False):
        row[column] = value
    return table(rows)


def worth(number, *lines):
    """What staff are quoted for returning one unit of each of these lines."""
    staff, chat = Staff("supervisor"), Chat("c1")
    asked = [{"order": number, "items": [{"line": line}], "reason": "damaged"} for line in lines]
    quotes = [staff.within(chat, "quotes", tool="initiate_return", arguments=a) for a in asked]
    return [Decimal(quote.json()["amount"]) for quote in quotes]


def put(path, body):
    return api_for("shop").put(f"/api/v1/store/{path}/", body, format="json")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ({"Discount_Amount": "10.00", "Total": "40.00"}, [40, 0]),
        ({"Discount_Amount": "0.00", "Total": "40.00"}, [40, 0]),
        ({"Discount_Amount": "0.00", "Taxes": "4.00", "Total": "44.00"}, [44, 0]),
        ({"Discount_Amount": "14.00", "Total": "36.00"}, [36, 0]),
        ({"Discount_Amount": "12.00", "Taxes": "2.80", "Total": "30.80"}, [Decimal("30.80"), 0]),
        ({"Discount_Amount": "10.00", "Taxes": "6.67", "Total": "40.00"}, [40, 0]),
    ],
)
def test_a_free_item_takes_nothing_from_the_refund_of_another(shop, load, cells, values):
    load(export_of([SCARF, RING], "Lineitem discount", ["0.00", "10.00"], **cells))
    assert worth("#5001", 1, 2) == values


@pytest.mark.parametrize("flags", [("false", "true"), ("FALSCH", "WAHR")])
def test_tax_comes_back_only_with_the_line_that_bore_it(shop, load, flags):
    load(export_of([BEANS, KETTLE], "Lineitem taxable", flags, Taxes="6.00", Total="66.00"))
    assert worth("#5001", 1, 2) == [30, 36]


def test_a_code_for_free_shipping_takes_nothing_off_the_goods(shop, load):
    sums = {"Subtotal": "50.00", "Shipping": "5.00", "Discount_Amount": "5.00", "Total": "50.00"}
    load(export_of([SCARF, RING], **sums))
    assert worth("#5001", 1, 2) == [40, 10]


def with_own_amounts(status):
    """A shirt at 30.00, with 10.00 off and 2.00 of tax, and an untaxed lamp at 30.00."""
    entry = order("7001", status, {"SHIRT-NAVY-M": 1, "LAMP": 1})
    entry["lines"][0] |= {"discount": "10.00", "tax": "2.00"}
    entry["payments"][0]["amount"] = "52.00"
    return entry


def test_the_shop_api_takes_and_gives_back_a_lines_own_discount_and_tax(shop):
    answer = put("orders/7001", with_own_amounts("delivered")).json()
    assert (answer["discount"], answer["tax"]) == ("10.00", "2.00")
    assert put("orders/7001", answer).json() == answer
    assert worth("7001", 1, 2) == [22, 30]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"discount": "5.00"}, "line discounts above"), ({"tax": "1.00"}, "line taxes above")],
)
def test_lines_cannot_have_more_discount_or_tax_than_their_order(shop, change, cause):
    answer = put("orders/7001", with_own_amounts("delivered") | change)
    assert (answer.status_code, cause in answer.json()["message"]) == (409, True)


@pytest.mark.parametrize(("sku", "shirt"), [("SHIRT-NAVY-L", "26.40"), ("SHIRT-WHITE-M", "20.53")])
def test_a_swap_follows_its_own_lines_discount_and_tax_and_leaves_the_others(shop, sku, shirt):
    put("orders/7001", with_own_amounts("paid"))
    swap = {"order": "7001", "items": [{"line": 1, "new_sku": sku}], "payment_method": "visa"}
    assert GateDriver("c1").attempt("change_order_items", swap) == "done"
    swapped = stored_order("7001")
    assert swapped.paid - swapped.refunded == swapped.total == Decimal(shirt) + 30
    put("orders/7001/shipments/A", {"delivered_at": swapped.placed_at})
    assert worth("7001", 1, 2) == [Decimal(shirt), 30]


@pytest.fixture
def yen(shop):
    models.Shop.objects.update(currency="JPY")
    models.Order.objects.update(currency="JPY")


def test_staff_cannot_refund_part_of_a_yen(yen):
    asked = {"order": "1004", "items": [{"line": 1}], "reason": "damaged", "amount": "10.50"}
    answer = Staff().within(Chat("c1"), "actions", tool="issue_refund", arguments=asked)
    assert (answer.status_code, stored_order("1004").refunded) == (400, 0)
    assert "more decimal places than JPY" in answer.json()["message"]


def test_a_customer_cannot_ask_for_part_of_a_yen(yen):
    asked = {"order": "1004", "items": [{"line": 1}], "reason": "damaged", "amount": "10.50"}
    assert GateDriver("c1").attempt("issue_refund", asked) == "INVALID_AMOUNT"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("orders/1004", store_data()["orders"][3] | {"refunded": "10.50"}),
        ("products/mug", {"title": "Mug", "variants": [{"sku": "M", "price": "10.50"}]}),
    ],
)
def test_the_shop_cannot_send_part_of_a_yen(yen, path, body):
    answer = put(path, body)
    assert (answer.status_code, "10.50 has more decimal" in answer.json()["message"]) == (400, True)


def test_part_of_a_yen_that_was_booked_earlier_is_shown_as_it_is(yen):
    assert "¥44.5" in Chat("c1").say("cancel order 1002")


def test_an_export_with_part_of_a_yen_names_its_cell(load):
    with pytest.raises(CommandError, match=r'"Lineitem price": .* more decimal places than JPY'):
        load(export_of([("1", "Mug", "10.50", "M")], Currency="JPY", Total="11"))


@pytest.mark.parametrize("zero", ["0.000", "0"])
def test_dinars_keep_their_three_decimals_from_the_export_to_the_refund(load, zero):
    sums = {"Shipping": "1.375", "Total": "6.130", "Taxes": zero, "Refunded_Amount": zero}
    products = LEGACY + "box,Date Box,,active,,,BOX,,,4.755,,\nfig,Fig,,active,,,FIG,,,0.500,,\n"
    load(products, export_of([("1", "Date Box", "4.755", "BOX")], Currency="KWD", **sums))
    call_command("set_mode", "full", verbosity=0)
    chat = Chat("mailto:ada@example.com")
    assert "KWD4.755" in chat.say("the date box arrived broken, refund it")
    chat.confirm()
    assert api_for("shop").get("/api/v1/store/orders/5001/").json()["refunded"] == "4.755"
    call_command("verify_audit")


def test_prices_that_the_first_orders_currency_cannot_pay_are_refused(load):
    products = LEGACY + "box,Date Box,,active,,,BOX,,,0.755,,\n"
    with pytest.raises(CommandError, match=r"BOX, 0.755, has more decimal places than USD"):
        load(products, export_of([SCARF], Total="40.00"))


def test_the_admin_shows_cents_as_cents_and_takes_nothing_finer(shop):
    browser = Staff("supervisor").browser
    page = browser.get("/admin/orders/order/1001/change/").text
    assert ("14.50" in page, "14.500" in page, "5.000" in page) == (True, False, False)
    coupon = {"code": "ODD", "percent": 0, "amount": "1.005", "minimum": "0"}
    assert "more decimal places than USD" in browser.post("/admin/orders/coupon/add/", coupon).text
