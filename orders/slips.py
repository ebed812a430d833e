"""The printable return slip. Its link is signed, and the page shows no name or address."""

from base64 import b64encode

from barcode import Code128
from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from orders.models import Return, Shop
from orders.writes import Quote

SALT = "orders.slips"


def slip_url(code: str) -> str:
    path = reverse("return-slip", args=[Signer(salt=SALT).sign(code)])
    return f"{settings.PUBLIC_URL}{path}"


def return_slip(request: HttpRequest, signed: str) -> HttpResponse:
    try:
        goods = get_object_or_404(Return, code=Signer(salt=SALT).unsign(signed))
    except BadSignature as error:
        raise Http404 from error
    svg = Code128(goods.code).render(
        {"module_height": 18, "module_width": 0.4, "write_text": False}
    )
    context = {
        "goods": goods,
        "items": Quote(**goods.quote).items,
        "shop": Shop.load(),
        "barcode": b64encode(svg).decode(),
    }
    return render(request, "return_slip.html", context)
