"""An order or a customer, written back as an entry of the store file."""

from orders import models
from orders.imports.store_file import (
    CustomerEntry,
    LineEntry,
    MethodEntry,
    OrderEntry,
    ParcelEntry,
    PaymentEntry,
)
from orders.money import ZERO
from orders.stores.builtin.records import copy_fields


def order_entry(order: models.Order) -> OrderEntry:
    lines = list(order.lines.all())
    skus = {line.position: line.variant_id for line in lines}
    payments = list(order.payments.select_related("method"))
    parcels = list(order.parcels.all())
    fields = copy_fields(
        order,
        OrderEntry,
        customer=order.customer_id,
        email=order.customer.email,
        carrier=parcels[0].carrier if parcels else "",
        tracking=parcels[0].tracking if parcels else "",
        lines=[copy_fields(line, LineEntry, sku=line.variant_id) for line in lines],
        parcels=[
            copy_fields(parcel, ParcelEntry, skus=[skus[n] for n in parcel.lines if n in skus])
            for parcel in parcels
        ],
        payments=[
            copy_fields(payment, PaymentEntry, method=payment.method and payment.method.reference)
            for payment in payments
        ],
        refunded=sum((payment.refunded for payment in payments), ZERO),
        refunded_here=sum((refund.amount for refund in order.refunds.exclude(at=None)), ZERO),
    )
    return OrderEntry(**fields)


def customer_entry(customer: models.Customer) -> CustomerEntry:
    methods = [
        copy_fields(method, MethodEntry, id=method.reference)
        for method in customer.payment_methods.filter(removed=False)
    ]
    return CustomerEntry(**copy_fields(customer, CustomerEntry, payment_methods=methods))
