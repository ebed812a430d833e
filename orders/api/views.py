"""The shop's own systems keep the store up to date here. Bodies are entries of the store file."""

from typing import Any, TypeVar

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import ValidationError
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from audit.trail.events import Actor, record
from orders import models
from orders.errors import BadAmount, BadImport, Category, Refusal, list_problems
from orders.imports.entries import import_store
from orders.imports.store_file import (
    CustomerEntry,
    Entry,
    OrderEntry,
    ParcelEntry,
    ProductEntry,
    StoreFile,
)
from orders.stores.builtin.entries import customer_entry, order_entry
from orders.stores.builtin.fulfilment import record_parcel

E = TypeVar("E", bound=Entry)


def parse_entry(kind: type[E], request: Request, **keys: str) -> E:
    """The path names the record, so the body may leave its key out, but not give another."""
    body = request.data if isinstance(request.data, dict) else None
    if body is None or any(str(body.get(name, key)) != key for name, key in keys.items()):
        message = "The body must be a JSON object about the record that the path names."
        raise Refusal("INVALID", message, Category.VALIDATION)
    try:
        return kind.model_validate(body | keys)
    except ValidationError as error:
        raise Refusal(
            "INVALID", "; ".join(list_problems(error)[:10]), Category.VALIDATION
        ) from error


def find_order(number: str) -> models.Order:
    """An export's numbers begin with #, which a URL cannot hold as it is."""
    orders = models.Order.objects.in_bulk([number, f"#{number}"])
    if not orders:
        raise NotFound(f"No Order has the number {number}.")
    return orders.get(number) or orders[f"#{number}"]


def spell_number(number: str, request: Request) -> str:
    """The path may leave out a leading #, and must not make a second order by that."""
    marked = f"#{number}"
    if isinstance(request.data, dict) and request.data.get("number") == marked:
        return marked
    own = models.Order.objects.filter(pk__in=[number, marked], as_of=None)
    return marked if list(own.values_list("pk", flat=True)) == [marked] else number


class ShopView(APIView):
    permission = "orders.use_shop_api"

    @transaction.atomic
    def save(self, file: StoreFile, **about: Any) -> None:
        """By the rules of an import, so that an update cannot undo what has happened here."""
        try:
            import_store(file)
        except BadAmount as error:
            raise Refusal("INVALID", str(error), Category.VALIDATION) from error
        except BadImport as error:
            raise Refusal("CONFLICT", str(error)) from error
        record("store.updated", actor=Actor.staff(self.request.user), **about)


class ProductView(ShopView):
    @extend_schema(request=ProductEntry, responses={204: None})
    def put(self, request: Request, id: str) -> Response:
        self.save(StoreFile(products=[parse_entry(ProductEntry, request, id=id)]), product=id)
        return Response(status=204)


class CustomerView(ShopView):
    @extend_schema(responses=CustomerEntry)
    def get(self, request: Request, id: str) -> Response:
        """The customer as in the store file, with each gift card's balance as it is here."""
        if (customer := models.Customer.objects.filter(pk=id, erased=False).first()) is None:
            raise NotFound(f"No customer has the id {id}.")
        return Response(customer_entry(customer).model_dump(mode="json"))

    @extend_schema(request=CustomerEntry, responses={204: None})
    def put(self, request: Request, id: str) -> Response:
        self.save(StoreFile(customers=[parse_entry(CustomerEntry, request, id=id)]), customer=id)
        return Response(status=204)


class OrderView(ShopView):
    @extend_schema(responses=OrderEntry)
    def get(self, request: Request, number: str) -> Response:
        """The order as in the store file. `refunded` includes refunds that are still pending."""
        return Response(order_entry(find_order(number)).model_dump(mode="json"))

    @extend_schema(request=OrderEntry, responses=OrderEntry)
    def put(self, request: Request, number: str) -> Response:
        """Answers with the order as it now stands, which keeps whatever was done to it here."""
        number = spell_number(number, request)
        self.save(StoreFile(orders=[parse_entry(OrderEntry, request, number=number)]), order=number)
        return self.get(request, number)


class ShipmentView(ShopView):
    @extend_schema(request=ParcelEntry, responses=OrderEntry)
    def put(self, request: Request, number: str, tracking: str) -> Response:
        order = find_order(number)
        parcel = parse_entry(ParcelEntry, request, tracking=tracking)
        record_parcel(order=order, entry=parcel, actor=Actor.staff(request.user))
        return Response(order_entry(order).model_dump(mode="json"))


urlpatterns = [
    path("products/<path:id>/", ProductView.as_view()),
    path("customers/<path:id>/", CustomerView.as_view()),
    path("orders/<path:number>/shipments/<path:tracking>/", ShipmentView.as_view()),
    path("orders/<path:number>/", OrderView.as_view()),
]
