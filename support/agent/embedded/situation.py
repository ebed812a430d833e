"""What the embedded reader knows of a conversation when it reads a message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from orders.order_numbers import OrderName, OrderNumbers, runs_of
from orders.records import Address, Order

# Below this a reading is offered back as a button instead of being acted on.
SURE = 0.55
# After one of these workflows, a follow-up is likely to be about the refund or the return.
ABOUT_MONEY = ("refund", "return", "exchange", "cancel", "refund_status")


@dataclass(frozen=True)
class Situation:
    """Where the conversation stands when a message is read."""

    workflow: str | None = None
    step: str | None = None  # the value that the agent last asked for, or "confirm"
    order_numbers: tuple[str, ...] = ()
    after: str = ""  # the workflow that ran last, which a follow-up is likely to be about
    address: Address | None = None  # the one on the card, which "sorry, apt 3C" corrects
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by order number
    labels: tuple[str, ...] = ()  # the titles, options, SKUs and postcodes in their orders
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # for references in this message

    def with_orders(self, recent: Sequence[Order], numbers: OrderNumbers) -> "Situation":
        lines = [line for order in recent for line in order.lines]
        labels = [text for line in lines for text in (line.title, line.sku, *line.options.values())]
        labels += [order.address.postcode for order in recent if order.address]
        return replace(
            self,
            order_numbers=tuple(name.number for name in numbers.names),
            aliases={name.number: name.aliases for name in numbers.names},
            labels=tuple(dict.fromkeys(labels)),
        )

    @cached_property
    def numbers(self) -> OrderNumbers:
        return OrderNumbers(
            OrderName(number=number, aliases=self.aliases.get(number, ()))
            for number in self.order_numbers
        )

    @cached_property
    def terms(self) -> frozenset[str]:
        """Each short stretch of a label, without separators: "rtx", "4090" and "rtx4090"."""
        return frozenset(
            "".join(runs[start : start + length])
            for runs in map(runs_of, self.labels)
            for start in range(len(runs))
            for length in range(1, 7)
        )
