"""Works out what each line of an order cost, with its part of the discount and the tax."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise

from orders.money import ZERO, round_money
from orders.records import Line, Order
from orders.writes import Item, Totals


@dataclass(frozen=True)
class Cost:
    price: Decimal
    discount: Decimal
    tax: Decimal

    @classmethod
    def adding_up_to(cls, paid: Decimal, price: Decimal, tax: Decimal) -> "Cost":
        """The discount takes up any rounding, unless there is none to take it."""
        discount = max(price + tax - paid, ZERO)
        return cls(price, discount, paid - price + discount)

    @property
    def paid(self) -> Decimal:
        return self.price - self.discount + self.tax

    def __sub__(self, part: "Cost") -> "Cost":
        tax = max(self.tax - part.tax, ZERO)
        return Cost.adding_up_to(self.paid - part.paid, self.price - part.price, tax)


def costs_of(order: Order) -> dict[int, Cost]:
    """Each line's cost, by its id. What is no line's own is shared in proportion to their prices."""
    bought = sorted((ln for ln in order.lines if ln.inherited is None), key=lambda line: line.id)
    prices = [Fraction(line.price - line.discount) for line in bought]
    discounts = _spread(order.discount - sum(line.discount for line in bought), prices)
    shared = _spread(
        order.tax - sum(line.tax or ZERO for line in bought),
        [price if ln.tax is None else Fraction() for ln, price in zip(bought, prices, strict=True)],
    )
    taxes = [part + Fraction(line.tax or 0) for line, part in zip(bought, shared, strict=True)]
    # A discount can cover the shipping too.
    paid = [max(p - d + t, Fraction()) for p, d, t in zip(prices, discounts, taxes, strict=True)]
    rounded = zip(bought, _rounded(paid, order), _rounded(taxes, order), strict=True)
    costs = {line.id: Cost.adding_up_to(total, line.price, tax) for line, total, tax in rounded}
    originals = {line.product: costs[line.id] for line in bought}
    for line in order.lines:
        if line.inherited is not None:
            rate = _tax_rate(originals[line.product]) if line.product in originals else ZERO
            tax = round_money(line.inherited * rate / (1 + rate), order.currency)
            costs[line.id] = Cost.adding_up_to(line.inherited, line.price, tax)
    return costs


def paid_for(order: Order, line: Line) -> Decimal:
    return costs_of(order)[line.id].paid


def cost_after_swap(whole: Cost, line: Line, item: Item, currency: str) -> Cost:
    """What the units cost at their new price. `whole` is the cost of the line that they are from."""
    old, price = _cost_of_units(whole, line, item, currency), item.new_price * item.quantity
    if price >= old.price:  # a discount never grows, because it may have been a fixed amount
        more_tax = round_money((price - old.price) * _tax_rate(whole), currency)
        return Cost(price, old.discount, old.tax + more_tax)
    paid, tax = (round_money(part * price / old.price, currency) for part in (old.paid, old.tax))
    return Cost.adding_up_to(paid, price, tax)


def swap_items(order: Order, items: Sequence[Item]) -> tuple[list[Line], Totals]:
    """The lines and totals of an unshipped order after a swap.

    Each line then has its discount and tax as its own, so that no share moves to another.
    """
    before, lines = costs_of(order), {line.id: line for line in order.lines}
    after = dict(before)
    for item in items:
        line = next(each for each in order.lines if each.id == item.line)
        whole, id = before[line.id], line.id
        if left := lines[id].quantity - item.quantity:
            lines[id] = line.model_copy(update={"quantity": left})
            after[id] -= _cost_of_units(whole, line, item, order.currency)
            id = max(lines) + 1
        new = {"id": id, "sku": item.new_sku, "unit_price": item.new_price}
        lines[id] = line.model_copy(update=new | {"quantity": item.quantity})
        after[id] = cost_after_swap(whole, line, item, order.currency)

    def change_in(part: str) -> Decimal:
        now, then = (sum(getattr(c, part) for c in each.values()) for each in (after, before))
        return Decimal(now - then)

    # Rounding may have left a coin of the lines' discount or tax to the other of the two.
    tax = max(order.tax + change_in("tax"), sum(cost.tax for cost in after.values()))
    goods, total = order.goods + change_in("price"), order.total + change_in("paid")
    discount = goods + tax + order.shipping - total
    own = {id: {"discount": cost.discount, "tax": cost.tax} for id, cost in after.items()}
    totals = Totals(goods=goods, discount=discount, tax=tax, shipping=order.shipping)
    return [line.model_copy(update=own[id]) for id, line in lines.items()], totals


def _cost_of_units(whole: Cost, line: Line, item: Item, currency: str) -> Cost:
    tax = round_money(whole.tax * item.quantity / line.quantity, currency)
    return Cost.adding_up_to(item.value, line.unit_price * item.quantity, tax)


def _tax_rate(cost: Cost) -> Decimal:
    taxed = cost.price - cost.discount
    return cost.tax / taxed if taxed > 0 else ZERO


def _spread(amount: Decimal, weights: Sequence[Fraction]) -> list[Fraction]:
    whole = sum(weights)
    return [Fraction(amount) * weight / whole if whole else Fraction() for weight in weights]


def _rounded(parts: Sequence[Fraction], order: Order) -> list[Decimal]:
    """Round the running sum and not each part, so that the parts add up exactly."""
    sums = (Decimal(s.numerator) / s.denominator for s in accumulate(parts, initial=Fraction()))
    return [b - a for a, b in pairwise(round_money(each, order.currency) for each in sums)]
