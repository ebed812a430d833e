"""The storefront's pages."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from demo import SHOP_NAME, catalogue, purchases, visitors
from demo.mailbox import list_mail
from orders.errors import Refusal
from orders.port import get_store
from orders.writes import AddToCart, UpdateCartQuantity
from support.models import Article


@require_safe
def show_catalogue(request: HttpRequest) -> HttpResponse:
    listings = catalogue.list_catalogue()
    categories = sorted({listing.product.category for listing in listings} - {""})
    if category := request.GET.get("category", ""):
        listings = [listing for listing in listings if listing.product.category == category]
        if not listings:
            return _not_found(request)
    return _page(request, "catalogue", listings=listings, categories=categories, category=category)


@require_safe
def show_product(request: HttpRequest, product: str) -> HttpResponse:
    try:
        listing = catalogue.make_listing(get_store().get_product(product))
    except Refusal:
        return _not_found(request)
    return _page(request, "product", listing=listing) if listing.offers else _not_found(request)


@require_safe
def show_picture(request: HttpRequest, product: str) -> HttpResponse:
    try:
        listing = catalogue.make_listing(get_store().get_product(product))
    except Refusal:
        return _not_found(request)
    return HttpResponse(listing.featured.picture.as_svg(), content_type="image/svg+xml")


@require_safe
def show_cart(request: HttpRequest) -> HttpResponse:
    return _page(request, "cart")


@require_POST
def change_cart(request: HttpRequest, kind: type[AddToCart | UpdateCartQuantity]) -> HttpResponse:
    customer = visitors.current_persona(request).customer
    if not customer:
        return _page(request, "cart", status=403)
    if request.POST.get("shown_to", customer) != customer:
        error = _("Another tab has switched to a different customer, so nothing was changed.")
        return _page(request, "cart", status=409, error=error)
    try:
        write = kind.model_validate({name: request.POST.get(name) for name in kind.model_fields})
        purchases.change_cart(customer=customer, write=write)
    except ValidationError:
        return _page(request, "cart", status=400, error=_("Choose an item and how many you want."))
    except Refusal as refusal:
        return _page(request, "cart", status=409, error=refusal.message)
    return redirect("storefront-cart")


@require_safe
def show_orders(request: HttpRequest) -> HttpResponse:
    customer = visitors.current_persona(request).customer
    return _page(request, "orders", purchases=purchases.list_purchases(customer))


@require_safe
def show_help(request: HttpRequest) -> HttpResponse:
    return _page(request, "help", articles=Article.objects.order_by("title"))


@require_safe
def show_article(request: HttpRequest, slug: str) -> HttpResponse:
    article = Article.objects.filter(slug=slug).first()
    return _page(request, "article", article=article) if article else _not_found(request)


@require_safe
def show_mailbox(request: HttpRequest) -> HttpResponse:
    return _page(request, "mailbox", mails=list_mail())


@require_POST
def sign_in(request: HttpRequest) -> HttpResponse:
    persona = visitors.find_persona(request.POST.get("customer"))
    if persona is None:
        return _not_found(request)
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    response = redirect(back if is_ours else "storefront-catalogue")
    visitors.remember_persona(response, persona)
    return response


def _not_found(request: HttpRequest) -> HttpResponse:
    return _page(request, "not_found", status=404)


def _page(request: HttpRequest, name: str, status: int = 200, **context: Any) -> HttpResponse:
    persona = visitors.current_persona(request)
    context |= {
        "shop_name": SHOP_NAME,
        "page": name,
        "persona": persona,
        "personas": visitors.list_personas(),
        "uses_claude": bool(settings.ANTHROPIC_API_KEY),
        # An error page answers a POST, and its address cannot be fetched again.
        "here": request.get_full_path() if request.method != "POST" else "/cart/",
    }
    if persona.customer:
        cart = get_store().get_cart(persona.customer)
        context |= {
            "identity": visitors.sign_identity(persona.customer),
            "cart": cart,
            "cart_bill": purchases.bill_cart(cart),
            "cart_count": sum(line.quantity for line in cart.lines),
        }
    response = render(request, f"storefront/{name}.html", context, status=status)
    add_never_cache_headers(response)  # the page carries a customer's token
    return response
