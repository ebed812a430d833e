"""Finds the limit that sends a write to staff. Limits belong to the order, the customer and the shop."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Any, Protocol

from django.conf import settings
from django.db.models import Sum
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from audit.privacy.hash_keys import Purpose, keyed_hash
from orders.money import ZERO, write_money
from orders.records import Address, Reason
from orders.writes import CancelOrder, IssueRefund, Quote, Write
from support.models import Action, Conversation, Mode, Policy
from support.tools.declaration import Level, WriteTool
from support.tools.totals import COUNTED, actions_on, claimed_elsewhere, total_at_stake

INCIDENTAL = Decimal("0.25")  # of an order: parcel insurance is less, a download seldom is
LONGEST_DAYS = 30  # that a limit looks back


@dataclass(frozen=True)
class Hold:
    """Why a write needs approval."""

    rule: str
    detail: str
    at_once: bool = False  # no card first: staff decide on the request as it was made


def address_key(address: Address | None) -> str:
    if address is None:
        return ""
    spelled = re.sub(r"\W", "", f"{address.line1}{address.line2}{address.postcode}".casefold())
    return keyed_hash(Purpose.ADDRESS, spelled).hex()


class Circumstances(Protocol):
    """All that the limits depend on besides the write. A policy's preview supplies past ones."""

    @property
    def customer(self) -> str: ...
    @property
    def degraded(self) -> bool: ...
    @property
    def has_photo(self) -> bool: ...
    def reserved(self, tool: str, by: str, value: str, days: int | None = None) -> Decimal:
        """The sum over this tool's actions whose field `by` has that value."""

    def actions_on(self, order: str) -> Iterable[Action]: ...


class Now:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.customer, self.degraded = conversation.context.customer, bool(conversation.degraded)

    @property
    def has_photo(self) -> bool:
        return self.conversation.messages.filter(extra__has_key="photo").exists()

    def reserved(self, tool: str, by: str, value: str, days: int | None = None) -> Decimal:
        rows = Action.objects.filter(**{by: value}, tool=tool, status__in=COUNTED)
        if days:
            rows = rows.filter(started_at__gt=timezone.now() - timedelta(days=days))
        total: Decimal = rows.aggregate(total=Sum("amount", default=ZERO))["total"]
        return total

    def actions_on(self, order: str) -> Iterable[Action]:
        return actions_on(order)


def find_hold(
    conversation: Conversation, tool: WriteTool[Any], write: Write, quote: Quote, policy: Policy
) -> Hold | None:
    """Return the limit that sends this write to staff, if any does.

    To be binding, this has to run under `Policy.lock` in the transaction that reserves.
    """
    with translation.override(settings.LANGUAGE_CODE):  # staff read its detail, not the customer
        return hold_given(Now(conversation), tool, write, quote, policy)


def hold_given(
    given: Circumstances, tool: WriteTool[Any], write: Write, quote: Quote, policy: Policy
) -> Hold | None:
    if tool.refund_limits:
        if hold := _refund_hold(tool.name, given, quote, policy):
            return hold
        can_be_shown = isinstance(write, IssueRefund) and write.reason is not Reason.MISSING
        if policy.require_photo and can_be_shown and not given.has_photo:
            return Hold(
                "photo_required", _("The policy needs a photo, and none came."), at_once=True
            )
    elif hold := _size_hold(given, quote, policy) or _provided_hold(quote, policy):
        return hold
    # A cancellation pays only what is left, and in another system staff see its refunds.
    if quote.earlier.for_no_item and not (isinstance(write, CancelOrder) or quote.by_staff):
        detail = _("%(amount)s was refunded earlier for no named item. It may have been this one.")
        earlier = write_money(quote.earlier.for_no_item, quote.currency)
        return Hold("refunded_before", detail % {"amount": earlier})
    if not quote.by_staff and claimed_elsewhere(quote, given.actions_on(quote.order)):
        detail = _("One of these was refunded or returned in the shop. It may have been this one.")
        return Hold("claimed_elsewhere", detail)
    if given.degraded and tool.level is Level.MONEY:
        return Hold("degraded", _("The conversation is in degraded mode."))
    if policy.mode == Mode.APPROVE and tool.level >= Level.BUSINESS:
        return Hold("approve_mode", _("The shop is in approve mode."))
    return None


def _provided_hold(quote: Quote, policy: Policy) -> Hold | None:
    """A cancellation also pays back what the customer already has, and cannot send back."""
    provided, whole = quote.earlier.provided, sum((item.value for item in quote.items), ZERO)
    if (
        provided <= whole * INCIDENTAL
        and quote.in_shop_currency(provided) <= policy.refund_per_order
    ):
        return None
    detail = _("Items worth %(amount)s needed no shipping, and have already been provided.")
    return Hold("already_provided", detail % {"amount": write_money(provided, quote.currency)})


def _size_hold(given: Circumstances, quote: Quote, policy: Policy) -> Hold | None:
    released = quote.in_shop_currency(quote.earlier.held)
    total = total_at_stake(quote, given.actions_on(quote.order)) + released
    if total <= policy.approval_above:
        return None
    if total == quote.in_shop_currency(quote.amount) + released:
        detail = _("It is over the limit of %(limit)s.")
    else:
        detail = _("With this one, the order would come to %(total)s. The limit is %(limit)s.")
    amounts = {"total": total, "limit": policy.approval_above}
    names = {name: write_money(each, quote.shop_currency) for name, each in amounts.items()}
    return Hold("approval_above", detail % names)


def _refund_hold(tool: str, given: Circumstances, quote: Quote, policy: Policy) -> Hold | None:
    reserved = partial(given.reserved, tool)
    key, amount = address_key(quote.address), quote.in_shop_currency(quote.amount)
    so_far = {
        "refund_per_order": max(
            reserved("order", quote.order), quote.in_shop_currency(quote.compensated)
        ),
        "refund_per_customer": max(
            reserved("customer", given.customer, days=LONGEST_DAYS),
            reserved("address_key", key, days=LONGEST_DAYS) if key else ZERO,
        ),
        # One large refund that staff approved should not stop the agent for everyone else.
        "refund_per_day": reserved("approver", "", days=1),
    }
    for rule, earlier in so_far.items():
        if earlier + amount > (limit := getattr(policy, rule)):
            detail = _(
                "With this one, %(scope)s would come to %(total)s. The limit is %(limit)s."
            ) % {
                "scope": policy._meta.get_field(rule).verbose_name,  # type: ignore[union-attr]
                "total": write_money(earlier + amount, quote.shop_currency),
                "limit": write_money(limit, quote.shop_currency),
            }
            return Hold(rule, detail, at_once=True)
    if not quote.items:
        return Hold("refund_without_item", _("The refund names no item."), at_once=True)
    return None
