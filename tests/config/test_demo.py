import re
from decimal import Decimal

import jwt
import pytest
from django.core.mail import send_mail, send_mass_mail
from django.test import Client
from django.utils import timezone

from demo.catalogue import list_catalogue
from demo.shop import demo_store, link_pictures
from demo.visitors import COOKIE
from orders import models
from orders.port import get_store
from orders.records import OrderStatus, Provider
from orders.stores.builtin.records import read_orders
from orders.writes import AddToCart, Terms
from support.identity.verification import signing_key
from support.models import Article
from support.uploads.files import load_store

pytestmark = pytest.mark.urls("demo.urls")

MARKUP = "<img src=x onerror=alert(1)>"
ESCAPED = "&lt;img src=x onerror=alert(1)&gt;"


@pytest.fixture(autouse=True)
def shop(db):
    load_store(demo_store())


@pytest.fixture
def mailbox(settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path / "mail"


def all_orders():
    return read_orders(models.Order.objects.all())


def cart_of(customer):
    return {line.sku: line.quantity for line in get_store().get_cart(customer).lines}


def identity_on(page):
    tag = re.search(r'<script src="/widget.js"(?: data-identity="(.+?)")? async>', page.text)
    return tag[1]


def test_every_order_was_paid_in_full():
    assert [order.number for order in all_orders() if order.paid != order.total] == []


def test_the_first_customers_orders_are_dated_from_today():
    def state(order):
        return order.status, order.delivered_at and (timezone.now() - order.delivered_at).days

    assert {order.number: state(order) for order in get_store().list_orders("c1", 20)} == {
        "1001": ("delivered", 6),
        "1002": ("paid", None),
        "1003": ("shipped", None),
        "1004": ("delivered", 4),
        "1005": ("delivered", 10),
        "1006": ("delivered", 50),
    }


def test_the_orders_cover_every_state():
    now = timezone.now()
    states = {
        "split": lambda o: len(o.parcels) > 1 and all(parcel.lines for parcel in o.parcels),
        "on time": lambda o: o.status is OrderStatus.SHIPPED and o.promised_at > now,
        "overdue": lambda o: o.status is OrderStatus.SHIPPED and o.promised_at < now,
        "cancelled": lambda o: o.status is OrderStatus.CANCELLED and o.refunded == o.paid,
        "partly refunded": lambda o: 0 < o.refunded < o.paid,
        "discount and tax": lambda o: o.discount and o.tax,
        "gift card": lambda o: o.payments[0].provider is Provider.GIFT_CARD,
        "manual": lambda o: o.payments[0].provider is Provider.MANUAL,
        "flagged": lambda o: o.flagged,
        "final sale": lambda o: not o.lines[0].returnable,
        "guest": lambda o: models.Customer.objects.get(pk=o.customer).guest,
    }
    orders = all_orders()
    assert [name for name, holds in states.items() if not any(map(holds, orders))] == []
    assert models.Customer.objects.filter(orders=None).exists()


def test_every_product_has_a_drawing_and_reviews():
    listings = list_catalogue()
    assert len(listings) >= 44
    for listing in listings:
        assert listing.featured.picture.drawing == listing.product.id
        assert 2 <= len(listing.product.reviews) <= 4


def test_every_link_from_the_catalogue_and_the_help_pages_leads_to_a_page(client, mailbox):
    pages = client.get("/").text + client.get("/help/").text
    links = set(re.findall(r'<a [^>]*href="([/?][^"]*)"', pages)) - {"/admin/"}
    assert {"/products/stoneware-mug/", "/help/shipping/", "/mailbox/"} <= links
    assert [link for link in links if client.get(link).status_code != 200] == []


def test_a_category_shows_only_its_own_products(client):
    page = client.get("/?category=Audio").text
    assert "Drift Wireless Headphones" in page
    assert "Stoneware Mug" not in page


@pytest.mark.parametrize("path", ["/products/nothing/", "/help/nothing/", "/?category=nothing"])
def test_what_does_not_exist_is_not_found(client, path):
    assert client.get(path).status_code == 404


def test_a_first_visit_gives_the_widget_a_fresh_identity_for_the_first_customer(client, settings):
    page = client.get("/")
    claims = jwt.decode(identity_on(page), signing_key(), algorithms=["HS256"])
    assert claims["sub"] == "c1"
    assert claims["auth_time"] == pytest.approx(timezone.now().timestamp(), abs=60)
    assert claims["exp"] - claims["auth_time"] == 2 * 60 * 60
    assert "no-store" in page["Cache-Control"]


def test_switching_customer_shows_their_orders_and_leaves_the_session_alone(client):
    answer = client.post("/sign-in/", {"customer": "c2", "next": "/orders/"})
    assert set(answer.cookies) == {COOKIE}
    assert re.findall(r"<h2>Order (\d+)", client.get(answer.url).text) == ["1007", "1008"]


def test_a_guest_has_no_identity_no_orders_and_no_cart(client):
    client.post("/sign-in/", {"customer": ""})
    page = client.get("/orders/")
    assert identity_on(page) is None
    assert "<h2>Order" not in page.text
    assert client.post("/cart/add/", {"sku": "MUG-BLUE", "quantity": 1}).status_code == 403
    assert not models.CartItem.objects.exists()


def test_only_a_demo_customer_can_be_chosen(client):
    models.Customer.objects.create(id="imported")
    answer = client.post("/sign-in/", {"customer": "imported"})
    assert answer.status_code == 404
    assert COOKIE not in answer.cookies


def test_an_unsigned_cookie_is_ignored(client):
    client.cookies[COOKIE] = "c2"
    assert "Order 1001" in client.get("/orders/").text


@pytest.mark.parametrize("target", ["https://example.com/", "//example.com/", "nowhere"])
def test_signing_in_never_leads_off_the_shop(client, target):
    assert client.post("/sign-in/", {"customer": "c2", "next": target}).url == "/"


@pytest.mark.parametrize("path", ["/sign-in/", "/cart/add/", "/cart/set/"])
def test_forms_need_their_csrf_token(path):
    form = {"customer": "c2", "sku": "MUG-BLUE", "quantity": 1}
    assert Client(enforce_csrf_checks=True).post(path, form).status_code == 403


@pytest.mark.parametrize(("key", "reader"), [("", "embedded"), ("a-key", "Claude")])
def test_the_bar_names_the_active_reader(client, settings, key, reader):
    settings.ANTHROPIC_API_KEY = key
    assert f"Reader: {reader}" in client.get("/help/").text


def test_the_storefront_fills_and_empties_the_cart_that_the_chat_reads(client):
    for _ in range(2):
        client.post("/cart/add/", {"sku": "MUG-BLUE", "quantity": 2})
    assert cart_of("c1") == {"MUG-BLUE": 4}
    client.post("/cart/set/", {"sku": "MUG-BLUE", "quantity": 0})
    assert cart_of("c1") == {}


def test_the_cart_page_adds_up_what_was_put_in_elsewhere(client):
    store, write, terms = get_store(), AddToCart(sku="MUG-BLUE"), Terms(return_window_days=30)
    store.perform("c1", write, terms, store.quote("c1", write, terms), "from-the-chat")
    page = client.get("/cart/").text
    assert "Stoneware Mug" in page
    assert "$19.50" in page


@pytest.mark.parametrize(
    ("sku", "quantity", "status"),
    [("MUG-RUST", 1, 409), ("NOTHING", 1, 409), ("MUG-BLUE", "many", 400), ("MUG-BLUE", -1, 400)],
)
def test_a_refused_cart_change_is_explained_and_changes_nothing(client, sku, quantity, status):
    page = client.post("/cart/add/", {"sku": sku, "quantity": quantity})
    assert page.status_code == status
    assert 'role="alert"' in page.text
    assert cart_of("c1") == {}


def test_a_pending_refund_is_not_shown_as_refunded(client):
    payment = models.Payment.objects.get(order="1001")
    payment.refunds.create(order_id="1001", amount=Decimal("14.50"), pending=True, kind="return")
    page = client.get("/orders/").text
    assert "Refund requested" in page
    assert "Refunded" not in page


def test_the_mailbox_shows_mail_as_text_newest_first(client, mailbox):
    assert "Nothing yet" in client.get("/mailbox/").text
    send_mass_mail([(subject, "Hello", None, ["a@example.com"]) for subject in ("One", "Two")])
    send_mail("Für Zoë", f"Grüße {MARKUP}", None, ["b@example.com"])
    page = client.get("/mailbox/").text
    assert re.findall(r"<h2>(.+)</h2>", page) == ["Für Zoë", "Two", "One"]
    assert f"Grüße {ESCAPED}" in page


@pytest.mark.parametrize("path", ["/", "/products/stoneware-mug/", "/orders/", "/help/shipping/"])
def test_text_that_people_wrote_is_escaped(client, path):
    models.Product.objects.update(title=MARKUP, reviews=[{"rating": 1, "text": MARKUP}])
    models.Variant.objects.update(options={"color": MARKUP})
    models.Customer.objects.update(name=MARKUP)
    models.Order.objects.update(address={"line1": MARKUP, "city": "Portland"})
    Article.objects.update(title=MARKUP, body=MARKUP)
    page = client.get(path).text
    assert ESCAPED in page
    assert MARKUP not in page


def test_every_product_has_a_picture_at_the_servers_present_address(client, settings):
    for settings.PUBLIC_URL in ("http://127.0.0.1:8000", "http://127.0.0.1:9000"):
        link_pictures()
    images = [listing.product.image for listing in list_catalogue()]
    assert all(image.startswith("http://127.0.0.1:9000/") for image in images)
    drawings = {client.get(image).text for image in images}
    assert len(drawings) == len(images)
    assert all(drawing.startswith("<svg") for drawing in drawings)
