from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.utils import timezone

from audit.trail.events import SYSTEM
from orders import models
from orders.port import get_store
from orders.stores.builtin.by_staff import mark_paid_out
from support.models import Article
from tests.cast import Chat, api_for, stored_order
from tests.gate_driver import GateDriver
from tests.orders.exports import (
    CANDLE,
    LEGACY,
    MUGS,
    PLACED,
    PRODUCTS,
    SHIPPED,
    found,
    imported,
    order,
    table,
)

CURRENT = (
    "URL handle,Title,Description,Status,Option1 name,Option1 value,SKU,"
    "Inventory tracker,Inventory quantity,Price,Product image URL,Cost per item\n"
)


def refund_a_mug():
    claim = {"order": "5001", "items": [{"line": 1}], "reason": "damaged"}
    assert GateDriver("c1").attempt("issue_refund", claim) == "requested"


@pytest.mark.parametrize("header", [LEGACY, CURRENT, LEGACY.upper()])
def test_either_product_dialect_gives_the_catalogue(load, header):
    report = load(header + PRODUCTS)
    scarf, candle, hat = map(get_store().get_product, ["scarf", "candle", "hat"])
    assert scarf.description == "A & B.\n\nSilk"
    assert [(v.sku, v.options, v.price, v.stock) for v in scarf.variants] == [
        ("SC-R", {"color": "Red"}, 30, 4),
        ("SC-T", {"color": "Teal"}, 32, 0),
    ]
    assert (candle.variants[0].options, candle.variants[0].stock) == ({}, None)
    assert (found("silk scarf"), found("straw hat"), hat.variants[0].stock) == (["scarf"], [], 0)
    assert "7.77" not in scarf.model_dump_json()
    assert (scarf.image, candle.image) == ("https://cdn.test/a.jpg", "")
    assert "rows: 6 (5 used, 1 left out)\n  left out, holding only an image: 1 (row 5)" in report


def test_a_product_export_keeps_what_happened_here_until_it_has_news(load):
    load(LEGACY + PRODUCTS, hours_old=3)
    models.Variant.objects.filter(sku="SC-R").update(stock=1)
    models.Product.objects.update(returnable=False)
    load(LEGACY + PRODUCTS, hours_old=2)
    assert models.Variant.objects.get(sku="SC-R").stock == 1
    load(LEGACY + PRODUCTS.replace("shopify,4", "shopify,8").replace("active,Title", "archived,T"))
    assert "known from a newer export" in load(LEGACY + PRODUCTS, hours_old=1)
    scarf = get_store().get_product("scarf")
    assert (scarf.variants[0].stock, scarf.returnable, found("fig candle")) == (8, False, [])


def test_two_variants_with_one_sku_are_both_kept(load):
    assert "repeat a SKU" in load(LEGACY + PRODUCTS.replace("SC-T", "SC-R"))
    assert [variant.price for variant in get_store().get_product("scarf").variants] == [30, 32]


def test_an_order_goes_to_the_account_with_its_address_and_belongs_to_another_system(shop, load):
    load(order(), hours_old=5)
    mine = stored_order("5001")
    assert abs(timezone.now() - mine.as_of - timedelta(hours=5)) < timedelta(minutes=1)
    assert [(p.provider, p.amount) for p in mine.payments] == [("manual", 54)]
    assert [line.label for line in mine.lines] == ["Stoneware Mug (blue)", "Fig Candle"]
    assert (mine.total, mine.address.postcode) == (54, "02134")


def test_a_line_keeps_the_title_that_it_was_sold_under(shop, load):
    load(order([("2", "Winter Mug - blue", "14.50", "MUG-BLUE"), CANDLE]))
    assert imported().lines[0].label == "Winter Mug (blue)"


def test_a_line_names_its_options_once_when_its_product_comes_later(load):
    load(order([("1", "Silk Scarf - Red", "49.00", "SC-R")]))
    assert imported().lines[0].label == "Silk Scarf - Red"
    load(LEGACY + PRODUCTS)
    assert imported().lines[0].label == "Silk Scarf (Red)"


def test_a_stand_in_is_not_for_sale_until_its_product_is_imported(shop, load):
    load(order())
    candle = {"sku": imported().lines[1].sku}
    assert "stand-in" not in str(found("fig candle"))
    assert GateDriver("c1").attempt("add_to_cart", candle, confirmed=False) == "OUT_OF_STOCK"
    load(LEGACY + PRODUCTS)
    assert imported().lines[1].product == "candle"
    assert models.Product.objects.filter(title="Fig Candle").count() == 1


def test_orders_without_an_address_are_nobodys(load):
    load(order(Email="") + order(Name="#5002", Email=""))
    assert imported().customer != imported("#5002").customer
    nobody = imported().customer
    load(order(Email="eve@example.com"))
    assert (imported().customer, get_store().find_customer("eve@example.com")) == (nobody, None)


@pytest.mark.parametrize(
    ("cells", "paid", "refunded", "total"),
    [
        ({"Financial_Status": "pending"}, 0, 0, 54),
        ({"Financial_Status": "voided"}, 0, 0, 54),
        ({"Financial_Status": "partially_paid", "Outstanding_Balance": "34.00"}, 20, 0, 54),
        ({"Financial_Status": "Partially refunded", "Refunded_Amount": "9.00"}, 54, 9, 54),
        ({"Taxes": "9.00"}, 54, 0, 54),  # included in the prices
        ({"Taxes": "9.00", "Total": "63.00"}, 63, 0, 63),
        ({"Lineitem_discount": "4.00", "Total": "50.00"}, 50, 0, 50),
    ],
)
def test_only_money_that_was_taken_counts_as_paid(load, cells, paid, refunded, total):
    load(order(**cells))
    assert (imported().paid, imported().refunded, imported().total) == (paid, refunded, total)


def test_each_order_keeps_its_currency_and_a_new_shop_takes_that_of_its_first_export(load):
    load(order(Currency="GBP"))
    load(order(Name="#2", Currency="EUR") + order(Name="#3", Currency="SEK"))
    assert [imported(number).currency for number in ("#2", "#3")] == ["EUR", "SEK"]
    assert models.Shop.load().currency == "GBP"


def test_a_partial_fulfilment_names_its_lines_until_the_rest_has_shipped(shop, load):
    load(order(Fulfillment_Status="partial", Lineitem_fulfillment_status="fulfilled"))
    assert [parcel.lines for parcel in imported().parcels] == [[1]]
    assert GateDriver("c1").attempt("cancel_order", {"order": "5001"}) == "ORDER_ALREADY_SHIPPED"
    load(order(**SHIPPED))
    assert (imported().status, imported().parcels) == ("shipped", [])


def test_a_newer_export_keeps_a_reservation_and_counts_its_refund_once(shop, load):
    load(order(**SHIPPED), hours_old=2)
    refund_a_mug()
    load(order(**SHIPPED, Shipping_City="Salem"))
    assert (imported().refunded, imported().address.city) == (Decimal("14.50"), "Salem")
    load(order(**SHIPPED, Refunded_Amount="14.50"))
    assert [(r.amount, r.pending) for r in imported().refunds] == [(Decimal("14.50"), True)]
    mark_paid_out(key=models.Refund.objects.get().write, actor=SYSTEM)
    load(order(**SHIPPED, Refunded_Amount="54.00", Cancelled_at=PLACED))
    now = imported()
    assert (now.status, now.refunded, now.lines[0].claimed) == ("cancelled", 54, 1)


def test_a_refund_in_an_export_from_before_a_request_is_another_refund(shop, load):
    load(order(**SHIPPED), hours_old=2)
    refund_a_mug()
    for _ in range(2):
        load(order(**SHIPPED, Refunded_Amount="5.00"), hours_old=1)
    assert imported().refunded == Decimal("19.50")


def test_an_order_that_grew_after_a_refund_gets_its_lines_and_its_payment(load):
    load(order([MUGS], Total="34.00", Refunded_Amount="5.00"))
    load(order(Refunded_Amount="40.00"))
    assert (len(imported().lines), imported().paid, imported().refunded) == (2, 54, 40)


@pytest.mark.parametrize(("cells", "hours_old"), [(SHIPPED, 9), ({}, 0)])
def test_an_older_export_rolls_nothing_back_even_under_a_new_date(load, cells, hours_old):
    load(order(**SHIPPED, Shipping_City="Salem", Refunded_Amount="5.00"), hours_old=1)
    before = imported()
    assert "known from a newer export: 2 (#5001)" in load(order(**cells), hours_old=hours_old)
    assert imported() == before


@pytest.mark.parametrize("name", ["1002", "#1002"])
def test_an_export_never_takes_an_order_from_the_built_in_store(shop, load, name):
    before = stored_order("1002")
    report = load(order(Name=name, Refunded_Amount="5.00") + order())
    assert f"of orders that this store owns: 2 ({name})" in report
    assert (stored_order("1002"), models.Order.objects.count()) == (before, 13)


def test_a_dry_run_reports_and_changes_nothing(load):
    report = load(order([MUGS, CANDLE, ("0", "Removed", "1.00", "X")]), "--dry-run")
    assert "with a quantity of zero or less: 1 (row 4)" in report
    assert (models.Order.objects.count(), models.Product.objects.count()) == (0, 0)


def test_a_file_that_a_spreadsheet_has_saved_gives_the_same_orders(load):
    desk = [("1", "Desk", "1200.00", "007")]
    clean = order(Created_at="2025-02-01 09:55:00 +0000") + order(
        desk, Name="#2", Total="1205.00", Created_at="2025-02-13 00:00:00 +0000"
    )
    first = order(
        [("2", "Stoneware Mug - blue", "14,5", "MUG-BLUE"), ("1", "Fig Candle", "20", "")],
        Created_at="01/02/2025 9:55", Shipping="5", Total="54,00", Taxes="0", Refunded_Amount="",
        Financial_Status="PAID",
    )  # fmt: skip
    second = order(
        [("1", "Desk", "1.200", "'007")],
        Name="#2", Created_at="13/02/2025", Shipping="5", Total="1.205", Taxes="0", Refunded_Amount="",
    )  # fmt: skip
    header, rows = table([first[0], {}, *second, first[1]], delimiter=";").split("\r\n", 1)
    load(f"\ufeffOrders, May;;\r\n\r\n{header.lower()}\r\n{rows}")
    saved = [imported(number).model_dump(exclude={"as_of"}) for number in ("#5001", "#2")]
    load(clean)
    assert saved == [imported(number).model_dump(exclude={"as_of"}) for number in ("#5001", "#2")]
    assert imported().placed_at == datetime(2025, 2, 1, 9, 55, tzinfo=UTC)


@pytest.mark.parametrize("price", ["1.29999E+03", "１２９９．９９", "$1,299.99", "1 299,99 €"])
def test_a_price_may_be_spelled_in_any_way_that_keeps_its_cents(load, price):
    load(order([("1", "Desk", price, "D")], Total="1304.99"))
    assert imported().lines[0].unit_price == Decimal("1299.99")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(load, encoding):
    load(("\ufeff" + table(order(), delimiter="\t")).encode(encoding))
    assert imported().address.line1 == "1 Rue d'Été"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (order(Created_at="01/02/2025"), 'Row 2, column "Created at": .* day or the month first'),
        (order(Created_at="May 11"), "'May 11' is not a date"),
        (
            order([MUGS, ("1", "A", "1.234", "")]),
            'Row 3, column "Lineitem price": .* decimal places',
        ),
        (order([("1", "A", "1", "1.2E+11")]), 'Row 2, column "Lineitem sku": .* shortened by a'),
        (order([("two", "A", "1", "")]), "'two' is not a number"),
        (order(Refunded_Amount="99"), 'Row 2, column "Refunded Amount": .* more than paid'),
        (order(Financial_Status="bezahlt"), "'bezahlt' is none of: paid, "),
        (order(Email="ada"), "Row 2, column \"Email\": 'ada' is not a valid"),
        (order(Currency="EURO"), 'Row 2, column "Currency"'),
        (order() + order(), "Row 4, .* begins #5001 again, which began in row 2"),
        (order() + order(Name=""), 'Row 4, column "Name": a blank .* row of totals'),
        ([*order(Total="x"), {"Email": "Checked"}], "(?s)Row 4, .* notes.*Row 2, .* not a number"),
        (table(order()).encode("cp1252"), "Line 2 is not UTF-8 text, after .*1 Rue d'"),
        (order(Shipping_City="A\x00"), 'Row 2, column "Shipping City": a NUL'),
        (table(order()).replace("Lineitem price", "Cost"), 'Row 1, column "Lineitem price"'),
        (table(order()).replace("Boston", "Boston, MA"), "Row 2 has 20 cells"),
        (table(order()) + '#2,"cut', "Row 4 has a quote out of place"),
        (LEGACY + "a,A,,,,,,,,1.234,,", 'Row 2, column "Variant Price": .* 1.234 or 1234'),
        (table(order() + order([MUGS], Name="#2"))[:-30], "cut short in row 4"),
        (order(Total="1.30E+03"), 'Row 2, column "Total": .* shortened by a'),
        (LEGACY, "no rows"),
        ("a,b\n1,2\n", "does not have the header"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "file",
)
def test_a_bad_file_gets_the_row_the_column_and_the_cause(load, content, problem):
    with pytest.raises(CommandError, match=problem):
        load(content)
    assert (models.Order.objects.count(), models.Product.objects.count()) == (0, 0)


def test_a_first_export_in_several_currencies_gives_the_shop_its_commonest(load):
    load(
        order(Currency="EUR") + order(Name="#2", Currency="SEK") + order(Name="#3", Currency="SEK")
    )
    assert models.Shop.load().currency == "SEK"


def test_the_report_names_the_currency_that_prices_end_up_in(load, tmp_path):
    (orders := tmp_path / "orders.csv").write_text(table(order(Currency="SEK")))
    assert "in USD, until an order export names" in load(LEGACY + PRODUCTS)
    assert "prices are taken to be in SEK\n" in load(LEGACY + PRODUCTS, orders, "--dry-run")


def test_a_shop_that_is_only_an_export_claims_no_change_to_a_cart_on_its_storefront(load):
    load(LEGACY + PRODUCTS)
    load(order())
    reply = Chat(imported().customer).say("add the fig candle to my cart")
    assert ("Added" in reply, models.CartItem.objects.count()) == (False, 0)


def test_an_article_pasted_from_a_page_keeps_its_title_and_is_held_against_the_policy(
    load, tmp_path
):
    text = "#\xa0Returns\n\nYou can return anything within 60 days.\n\n## Packing\n\nUse the box."
    (article := tmp_path / "returns.md").write_text(text, encoding="utf-8")
    assert "refund limits: 1 (“You can return anything within 60 days.”)" in load(order(), article)
    assert Article.objects.get().title == "Returns"


def test_the_shop_api_finds_an_exported_order_without_its_number_sign(load):
    load(order())
    assert api_for("shop").get("/api/v1/store/orders/5001/").json()["number"] == "#5001"


def test_a_store_file_cannot_turn_an_exports_prices_into_another_currency(load, tmp_path):
    load(order(Currency="SEK"))
    (store := tmp_path / "store.json").write_text('{"currency": "USD"}')
    with pytest.raises(CommandError, match="the shop sells in SEK"):
        load(LEGACY + PRODUCTS, store)


def test_an_order_refunded_in_full_before_it_shipped_is_not_still_on_its_way(load):
    refunded = {"Financial_Status": "refunded", "Refunded_Amount": "54.00"}
    load(order(**refunded) + order(Name="#2", **refunded, **SHIPPED))
    assert (imported().status, imported("#2").status) == ("cancelled", "shipped")


def test_a_product_that_is_tagged_final_sale_later_is_no_longer_returnable(load):
    for tags in ("silk", "silk, Final Sale"):
        load([{"Handle": "scarf", "Title": "Scarf", "Tags": tags, "Variant Price": "9.00"}])
        assert get_store().get_product("scarf").returnable == (tags == "silk")


def test_the_report_names_an_order_that_stays_with_its_first_address(load):
    load(order())
    assert "first customer" not in load(order(Email="ada@EXAMPLE.com"))
    assert "stay with their first customer: 1 (#5001)" in load(order(Email="eve@example.com"))
