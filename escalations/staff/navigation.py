"""The admin's look and its sidebar. An entry shows only to those who may open it."""

from typing import Any

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise


def entry(title: StrOrPromise, icon: str, model: str, link: str = "") -> dict[str, Any]:
    app, name = model.split(".")
    return {
        "title": title,
        "icon": icon,
        "link": link or f"/admin/{app}/{name}/",
        "permission": lambda request: request.user.has_perm(f"{app}.view_{name}"),
    }


def quality(title: StrOrPromise, icon: str, link: str) -> dict[str, Any]:
    may_see = {"permission": lambda request: request.user.has_perm("escalations.see_quality")}
    return {"title": title, "icon": icon, "link": link} | may_see


SECTIONS = [
    (
        _("Support"),
        [
            quality(_("Dashboard"), "monitoring", "/admin/dashboard/"),
            entry(_("Inbox"), "inbox", "escalations.escalation", "/admin/inbox/"),
            entry(_("Conversations"), "forum", "support.conversation"),
            entry(_("Actions"), "bolt", "support.action"),
            entry(_("Help articles"), "menu_book", "support.article"),
            entry(_("Unanswered questions"), "help", "support.unansweredquestion"),
            entry(_("Saved replies"), "quickreply", "escalations.savedreply"),
        ],
    ),
    (
        _("Shop"),
        [
            entry(_("Orders"), "receipt_long", "orders.order"),
            entry(_("To ship"), "local_shipping", "orders.order", "/admin/orders/order/to-ship/"),
            entry(_("Returns"), "assignment_return", "orders.return"),
            entry(_("Refunds"), "payments", "orders.refund"),
            entry(_("Customers"), "group", "orders.customer"),
            entry(_("Products"), "inventory_2", "orders.product"),
            entry(_("Coupons"), "sell", "orders.coupon"),
            entry(_("Imports"), "upload_file", "uploads.upload")
            | {"permission": lambda request: request.user.has_perm("orders.change_shop")},
        ],
    ),
    (
        _("Oversight"),
        [
            entry(_("Audit trail"), "history", "audit.event"),
            quality(_("Review queue"), "rule", "/admin/review/"),
            entry(_("Bad cases"), "bug_report", "escalations.badcase"),
            entry(_("Privacy"), "shield_person", "compliance.erasure", "/admin/privacy/")
            | {"permission": lambda request: request.user.has_perm("compliance.export_customer")},
            entry(_("Ratings"), "star", "support.rating"),
            entry(_("Policy"), "gavel", "support.policy"),
        ],
    ),
    (
        _("Settings"),
        [
            entry(_("Chat widget"), "chat_bubble", "support.widgetsettings"),
            entry(_("Opening hours"), "schedule", "escalations.hours"),
            entry(_("Checkout"), "shopping_cart", "orders.shop"),
            entry(_("Staff"), "badge", "auth.user"),
            entry(_("API tokens"), "key", "config.token"),
            entry(_("Webhooks"), "webhook", "config.webhook"),
            entry(_("Webhook deliveries"), "outbox", "config.delivery"),
        ],
    ),
]

TEAL = {
    "50": "#f0fdfa",
    "100": "#ccfbf1",
    "200": "#99f6e4",
    "300": "#5eead4",
    "400": "#2dd4bf",
    "500": "#14b8a6",
    "600": "#0f766e",
    "700": "#115e59",
    "800": "#134e4a",
    "900": "#0b3b38",
    "950": "#042f2e",
}

UNFOLD = {
    "SITE_TITLE": "Counterhand",
    "SITE_HEADER": "Counterhand",
    "SITE_SYMBOL": "support_agent",
    "SITE_URL": None,
    "SCRIPTS": ["/static/forms/once.js"],
    "SHOW_HISTORY": False,
    "LOGIN": {"form": "escalations.staff.signin.forms.SignInForm"},
    "ACCOUNT": {
        "navigation": [
            {"title": _("Change password"), "link": "/admin/password_change/"},
            {"title": _("Two-step sign-in"), "link": "/admin/two-step/"},
        ]
    },
    "COLORS": {"primary": TEAL},
    "SIDEBAR": {"navigation": [{"title": title, "items": items} for title, items in SECTIONS]},
}
