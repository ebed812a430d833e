"""Any mix of writes keeps money and stock in balance."""

from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import IntegrityError, transaction
from django.db.models import F
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from audit.trail.events import SYSTEM
from orders import models, writes
from orders.errors import Refusal
from orders.imports.entries import import_store
from orders.imports.store_file import StoreFile
from orders.port import get_store
from orders.rules.consistency import find_contradiction
from orders.stores.builtin import fulfilment, returns
from orders.writes import Quote, Terms
from tests.cast import HOME, order, stored_order

TERMS = Terms(return_window_days=30)
SKUS = ["MUG-BLUE", "MUG-SAND", "SHIRT-NAVY-M", "SHIRT-NAVY-L", "SHIRT-WHITE-M", "LAMP"]
skus = st.sampled_from(SKUS)
methods = st.sampled_from(["visa", "mastercard", "gift"])
index = st.integers(0, 20)
quantities = st.integers(1, 2)


def perform(write, key=None):
    store = get_store()
    return store.perform("c3", write, TERMS, store.quote("c3", write, TERMS), key or str(uuid4()))


def pick(things, number):
    return things[number % len(things)]


class Shopping(RuleBasedStateMachine):
    """Cy starts with no orders, so every cent and every unit can be accounted for."""

    performed = set()

    def __init__(self):
        super().__init__()
        self.scratch = transaction.atomic()
        self.scratch.__enter__()
        models.Shop.objects.update(tax_percent="8.875")
        self.stock = dict(models.Variant.objects.values_list("sku", "stock"))

    def teardown(self):
        transaction.set_rollback(True)
        self.scratch.__exit__(None, None, None)

    def attempt(self, change, *arguments, **options):
        try:
            with transaction.atomic():
                change(*arguments, **options)
            self.performed.add(type(arguments[0]).__name__ if arguments else change.__name__)
        except Refusal:
            pass

    @property
    def orders(self):
        return get_store().list_orders("c3", 50)

    def units(self, which, line, quantity, variant=None):
        chosen = pick(self.orders, which)
        line = pick(chosen.lines, line)
        units = {"line": line.id, "quantity": min(quantity, line.quantity)}
        if variant is not None:
            units["new_sku"] = pick(get_store().get_product(line.product).variants, variant).sku
        return {"order": chosen.number, "items": [units]}

    @initialize()
    def begin_with_a_delivered_order_and_a_paid_one(self):
        self.buy([("MUG-BLUE", 3), ("SHIRT-NAVY-M", 2)], coupon=True, method="visa")
        self.deliver(0)
        self.exchange(0, line=1, quantity=1, variant=1, method="gift")
        self.buy([("MUG-SAND", 2)], coupon=False, method="gift")

    @rule(
        items=st.lists(st.tuples(skus, quantities), min_size=1, max_size=3),
        coupon=st.booleans(),
        method=methods,
    )
    def buy(self, items, coupon, method):
        for sku, quantity in items:
            self.attempt(perform, writes.AddToCart(sku=sku, quantity=quantity))
        if coupon:
            self.attempt(perform, writes.ApplyCoupon(code="welcome10"))
        self.attempt(perform, writes.PlaceOrder(payment_method=method, address=HOME))

    @rule(which=index)
    def deliver(self, which):
        row = models.Order.objects.get(pk=pick(self.orders, which).number)
        self.attempt(fulfilment.ship_order, order=row, carrier="UPS", tracking="1Z", actor=SYSTEM)
        self.attempt(fulfilment.deliver_order, order=row, actor=SYSTEM)

    @rule(which=index)
    def cancel(self, which):
        self.attempt(perform, writes.CancelOrder(order=pick(self.orders, which).number))

    @rule(which=index, method=methods)
    def change_payment(self, which, method):
        number = pick(self.orders, which).number
        self.attempt(perform, writes.ChangePaymentMethod(order=number, payment_method=method))

    @rule(which=index, line=index, quantity=quantities, variant=index, method=methods)
    def change_items(self, which, line, quantity, variant, method):
        units = self.units(which, line, quantity, variant)
        self.attempt(perform, writes.ChangeOrderItems(**units, payment_method=method))

    @rule(which=index, line=index, quantity=quantities)
    def refund(self, which, line, quantity):
        self.attempt(
            perform, writes.IssueRefund(**self.units(which, line, quantity), reason="damaged")
        )

    @rule(which=index, line=index, quantity=quantities, method=st.sampled_from([None, "gift"]))
    def send_back(self, which, line, quantity, method):
        units = self.units(which, line, quantity)
        self.attempt(
            perform, writes.InitiateReturn(**units, reason="poor_fit", payment_method=method)
        )

    @rule(which=index, line=index, quantity=quantities, variant=index, method=methods)
    def exchange(self, which, line, quantity, variant, method):
        units = self.units(which, line, quantity, variant)
        self.attempt(
            perform, writes.ExchangeItems(**units, reason="poor_fit", payment_method=method)
        )

    @rule(which=index, arrives=st.booleans())
    def close_return(self, which, arrives):
        if opened := list(models.Return.objects.all()):
            close = returns.receive_return if arrives else returns.cancel_return
            self.attempt(close, goods=pick(opened, which), actor=SYSTEM)

    @invariant()
    def the_customer_has_paid_for_exactly_what_they_keep(self):
        for each in self.orders:
            assert find_contradiction(each) is None
            if each.status == "cancelled":
                assert each.paid == each.refunded
                continue
            # Worked out apart from the rules, and unrounded, so each line may be out by a cent or two.
            share = (each.total - each.shipping) / each.goods
            coming_back = self.units_in(each.number, "requested")
            kept = sum(
                (
                    line.unit_price * share
                    if line.inherited is None
                    else line.inherited / line.quantity
                )
                * (line.unclaimed + coming_back.get(line.id, 0))
                for line in each.lines
            )
            assert abs(each.paid - each.refunded - each.shipping - kept) <= Decimal("0.02") * len(
                each.lines
            )

    @invariant()
    def the_gift_card_holds_what_was_not_spent(self):
        card = models.PaymentMethod.objects.get(customer="c3", reference="gift")
        spent = sum(payment.amount for payment in card.payment_set.all())
        assert (
            card.balance == 50 - spent + sum(refund.amount for refund in card.refund_set.all()) >= 0
        )

    @invariant()
    def every_unit_is_in_stock_with_the_customer_or_set_aside(self):
        expected = dict(self.stock)
        for each in self.orders:
            returned = self.units_in(each.number, "received")
            for line in each.lines if each.status != "cancelled" else []:
                expected[line.sku] -= line.quantity - returned.get(line.id, 0)
        for goods in models.Return.objects.filter(status="requested", exchange=True):
            for item in Quote(**goods.quote).items:
                expected[item.new_sku] -= item.quantity
        assert dict(models.Variant.objects.values_list("sku", "stock")) == expected

    def units_in(self, number, status):
        units = {}
        for goods in models.Return.objects.filter(order=number, status=status):
            for item in Quote(**goods.quote).items:
                units[item.line] = units.get(item.line, 0) + item.quantity
        return units


def test_money_and_stock_always_balance(shop):
    quick = settings(
        max_examples=20,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Shopping, settings=quick)
    assert Shopping.performed >= {
        *["PlaceOrder", "ApplyCoupon", "CancelOrder", "ChangeOrderItems", "ChangePaymentMethod"],
        *["IssueRefund", "InitiateReturn", "ExchangeItems", "receive_return", "cancel_return"],
    }


def give_cy(*orders):
    import_store(StoreFile(orders=orders))


def test_refunds_follow_discount_and_tax_and_add_up_to_the_cent(shop):
    give_cy(
        order(
            "5",
            "delivered",
            {"KETTLE": 3},
            customer="c3",
            discount="10.00",
            tax="0.01",
            shipping="5.00",
        )
    )
    for _ in range(3):
        perform(writes.IssueRefund(order="5", items=[{"line": 1}], reason="damaged"))
    assert [str(refund.amount) for refund in stored_order("5", "c3").refunds] == ["26.67"] * 3


def test_a_key_is_performed_once(shop):
    give_cy(order("5", "delivered", {"KETTLE": 3}, customer="c3"))
    for _ in range(2):
        perform(writes.IssueRefund(order="5", items=[{"line": 1}], reason="damaged"), key="once")
    assert stored_order("5", "c3").refunded == 30


@pytest.mark.parametrize(("age", "allowed"), [(30, True), (31, False)])
def test_the_window_ends_after_its_last_day(shop, age, allowed):
    give_cy(order("5", "delivered", {"KETTLE": 1}, customer="c3", age=age))
    write = writes.InitiateReturn(order="5", items=[{"line": 1}], reason="poor_fit")
    if allowed:
        assert perform(write).return_code
    else:
        with pytest.raises(Refusal, match="RETURN_WINDOW_EXPIRED"):
            perform(write)


def test_without_a_delivery_date_the_window_runs_from_dispatch_plus_seven_days(shop):
    give_cy(
        *(
            order(
                str(age), "delivered", {"KETTLE": 1}, customer="c3", age=age - 1, delivered_at=None
            )
            for age in (37, 38)
        )
    )
    assert perform(writes.InitiateReturn(order="37", items=[{"line": 1}], reason="poor_fit"))
    with pytest.raises(Refusal, match="RETURN_WINDOW_EXPIRED"):
        perform(writes.InitiateReturn(order="38", items=[{"line": 1}], reason="poor_fit"))


def test_the_last_unit_is_sold_once(shop):
    store, checkout = get_store(), writes.PlaceOrder(payment_method="visa", address=HOME)
    quotes = {}
    for customer in ("c1", "c2"):
        models.CartItem.objects.create(customer_id=customer, variant_id="LAMP")
        quotes[customer] = store.quote(customer, checkout, TERMS)
    store.perform("c1", checkout, TERMS, quotes["c1"], "first")
    with pytest.raises(Refusal, match="OUT_OF_STOCK"):
        store.perform("c2", checkout, TERMS, quotes["c2"], "second")


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (models.Payment, {"refunded": F("amount") + 1}),
        (models.Line, {"claimed": F("quantity") + 1}),
        (models.Variant, {"stock": F("stock") - 1}),
        (models.PaymentMethod, {"balance": -1}),
    ],
)
def test_the_database_backs_the_rules(shop, model, change):
    with pytest.raises(IntegrityError), transaction.atomic():
        model.objects.update(**change)
