"""What `doctor` says about the shop."""

from collections.abc import Iterator

from django.conf import settings
from django.utils.timesince import timesince

from audit.monitoring.checks import Finding, Verdict
from orders.errors import Refusal
from orders.stores.shopify import catalogue, installation
from orders.stores.shopify.api import ask
from orders.stores.shopify.connection import API_VERSION
from orders.stores.shopify.installation import ALL_ORDERS, APP_PROXY, SCOPES, VISIBLE_DAYS
from orders.stores.shopify.shapes import Shape

OK, NOTE, FAIL = Verdict.OK, Verdict.NOTE, Verdict.FAIL
ADD_SCOPES = (
    "Release a version of the app with it in the Dev Dashboard, and approve that in the shop."
)
REMEDIES = {
    "SHOPIFY_NOT_SET_UP": "docs/shopify.md says where to find it.",
    "SHOPIFY_UNAUTHORISED": (
        "Copy the credentials from the app's Settings in the Dev Dashboard. The app must be "
        "installed in the shop, and both must belong to one organisation."
    ),
}


def diagnose() -> Iterator[Finding]:
    try:
        app = installation.read_installation()
    except Refusal as refusal:
        yield Finding(FAIL, refusal.message, REMEDIES.get(refusal.code, "Check SHOPIFY_SHOP."))
        return
    yield Finding(OK, f"Shopify shop {app.name}, in {app.currency}, on API {API_VERSION}.")
    if missing := [scope for scope in SCOPES if not app.has(scope)]:
        yield from (
            Finding(FAIL, f"The app lacks the scope {each}.", ADD_SCOPES) for each in missing
        )
    else:
        yield from _protected_data()
    if not app.has(ALL_ORDERS):
        detail = f"Without the scope {ALL_ORDERS}, orders over {VISIBLE_DAYS} days old go to staff."
        yield Finding(NOTE, detail, ADD_SCOPES)
    if not app.has(APP_PROXY):
        detail = f"Without the scope {APP_PROXY}, logged-in customers need an e-mailed code too."
        yield Finding(NOTE, detail, ADD_SCOPES)
    if missing := [scope for scope in installation.WAREHOUSE_SCOPES if not app.has(scope)]:
        detail = f"Without {' and '.join(missing)}, an order that is partly packed can be changed."
        yield Finding(NOTE, detail, ADD_SCOPES)
    yield from _webhooks()
    if copied := catalogue.last_pass():
        yield Finding(OK, f"The catalogue was last copied in full {timesince(copied)} ago.")
    else:
        yield Finding(NOTE, "The catalogue has not been copied yet.", "A running worker does that.")


def _protected_data() -> Iterator[Finding]:
    try:
        ask("ProtectedData", Shape)
    except Refusal as refusal:
        remedy = "The app needs protected customer data: name, address, e-mail and phone."
        yield Finding(FAIL, refusal.message, remedy if "DENIED" in refusal.code else "Try again.")


def _webhooks() -> Iterator[Finding]:
    detail = "No webhook can arrive, so search learns of changes once a day."
    if not settings.SHOPIFY_CLIENT_SECRET:
        yield Finding(NOTE, detail, "Set SHOPIFY_CLIENT_SECRET, which Shopify signs them with.")
    elif not installation.webhook_url():
        yield Finding(NOTE, detail, "Set COUNTERHAND_URL to an https:// address.")
    elif missing := installation.missing_topics():
        remedy = "A running worker subscribes when it next copies the catalogue."
        yield Finding(NOTE, f"Shopify does not send {', '.join(missing)} here yet.", remedy)
    else:
        yield Finding(OK, f"Shopify sends product changes to {installation.webhook_url()}.")
