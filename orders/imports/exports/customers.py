"""Shopify's customer export, in both of its dialects: a row is a customer."""

import re
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q, Value
from django.db.models.functions import Lower
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import ValidationError

from orders.erasure import guest_id
from orders.imports.entries import OWN_DETAILS, save_customers
from orders.imports.exports.report import Report
from orders.imports.exports.sheet import Layout, Row
from orders.imports.store_file import AddressEntry, CustomerEntry, Entry
from orders.models import Customer
from orders.search.chinese import is_chinese

ID, HOME_PHONE = "Customer ID|ID", "Default Address Phone"
LINE1, LINE2, CITY, ZIP, REGION, COUNTRY = ADDRESS = [
    f"Default Address {part}|{part}"
    for part in ("Address1", "Address2", "City", "Zip", "Province Code", "Country Code")
]
LAYOUT = Layout(
    title=gettext_noop("Shopify's customer export"),
    key="Email",
    required=["First Name", "Last Name"],
    texts=[ID, "First Name", "Last Name", "Phone", HOME_PHONE, *ADDRESS, "Province", "Country"],
    numbers=["Total Spent", "Total Orders"],  # only to tell a row of totals
    needs_key=False,
)


class ExportedCustomer(Entry):
    row: int  # the report names rows, so that it holds nobody's details
    customer: CustomerEntry


def read_customer(rows: Sequence[Row], _as_of: datetime, report: Report) -> ExportedCustomer | None:
    row, *repeats = rows
    for repeat in repeats:
        if _digits(repeat, ID) != _digits(row, ID):
            raise repeat.fault("Email", _("is also in row %s") % row.number)
        report.leave_out(gettext_noop("repeating a customer"), repeat.number)
    shopify_id, email = _digits(row, ID), row.code("Email")
    if not shopify_id and not email:
        report.leave_out(gettext_noop("with neither an id nor an e-mail address"), row.number)
        return None
    if shopify_id and len(row.cells) == 1 and not shopify_id.isdecimal():
        raise row.fault(ID, _("is not allowed here. Delete any row of totals or notes"))
    if shopify_id and not row.sheet.take(shopify_id):
        raise row.fault(ID, _("is also the id of another row"))
    first, last = row.words("First Name"), row.words("Last Name")
    name = last + first if is_chinese(first) and is_chinese(last) else f"{first} {last}"
    try:
        customer = CustomerEntry(
            id=shopify_id or guest_id(email.lower()),
            email=email,
            name=name[:200],
            phone=_digits(row, "Phone") or _digits(row, HOME_PHONE),
            address=_read_address(row, report),
        )
    except ValidationError as error:
        raise row.fault("Email", _("is not a valid %s") % "email") from error
    report.counts[gettext_noop("customers")] += 1
    return ExportedCustomer(row=row.number, customer=customer)


def describe_customer(exported: ExportedCustomer) -> dict[str, str]:
    customer = exported.customer
    return {
        _("Name"): customer.name,
        _("E-mail"): customer.email,
        _("Phone"): customer.phone,
        _("Address"): str(customer.address or ""),
    }


def save_exported(entries: Sequence[ExportedCustomer], as_of: datetime, report: Report) -> None:
    emails = [email for each in entries if (email := each.customer.email)]
    ids = [*(each.customer.id for each in entries), *(guest_id(e.lower()) for e in emails)]
    addresses = [Lower(Value(email)) for email in emails]
    rows = Customer.objects.alias(lower=Lower("email")).filter(
        Q(pk__in=ids) | Q(lower__in=addresses)
    )
    # The last one wins, and is the one that `Customer.with_email` finds.
    by_id = {row.pk: row for row in rows.order_by("-guest", "-pk")}
    by_email = {row.email.lower(): row for row in by_id.values() if row.email}
    saved, guests = [], []
    for each in entries:
        entry, email = each.customer, each.customer.email.lower()
        as_guest = guest_id(email) if email else ""
        holder = by_email.get(email) or by_id.get(as_guest)
        # An order never changes its owner, so whoever has orders as a guest keeps that record.
        stored = by_id.get(entry.id) or holder
        if stored and (why := _reason_to_keep(stored, holder, as_of)):
            report.leave_out(why, each.row)
        elif stored:
            kept = {name: getattr(stored, name) for name in ("id", "tier", "email", *OWN_DETAILS)}
            given = entry.model_dump(exclude={"id"}, exclude_defaults=True)
            saved.append(CustomerEntry(**kept | given))
        else:
            saved.append(entry)
            guests += [Customer(id=as_guest, guest=True)] if entry.id == as_guest else []
    Customer.objects.bulk_create(guests, ignore_conflicts=True)
    save_customers(saved, as_of)


def _reason_to_keep(stored: Customer, holder: Customer | None, as_of: datetime) -> str:
    """`holder` has the row's e-mail address."""
    if stored.erased or (stored.erased_at and stored.erased_at >= as_of):
        return gettext_noop("of customers who were erased")
    if not stored.guest and stored.as_of is None:
        return gettext_noop("with the id or e-mail address of a customer that this store owns")
    if holder and holder != stored:
        return gettext_noop("with another customer's e-mail address")
    if stored.as_of and stored.as_of > as_of:
        return gettext_noop("known from a newer export")
    return ""


def _digits(row: Row, column: str) -> str:
    """A program that took the column for numbers writes 7001 as 7001.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", row.code(column))


def _read_address(row: Row, report: Report) -> AddressEntry | None:
    line1, city = row.words(LINE1), row.words(CITY)
    country = row.words(COUNTRY) or row.words("Country")
    if not line1 or not (city or country):
        if line1 or city:
            report.note(
                gettext_noop("customers whose address is too incomplete to keep"), row.number
            )
        return None
    return AddressEntry(
        line1=line1,
        line2=row.words(LINE2),
        city=city or country,  # Singapore has none
        region=row.words(REGION) or row.words("Province"),
        postcode=_digits(row, ZIP),
        country=country,
    )
