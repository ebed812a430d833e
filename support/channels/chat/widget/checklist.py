"""What a shop should have set up before customers meet the chat."""

from dataclasses import dataclass, replace

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.utils.translation import gettext as _

from audit.models import Event
from orders.imports.exports.currency import currency_is_settled
from orders.models import Product, Shop
from orders.port import get_store
from orders.stores.builtin.store import BuiltinStore
from support.models import Article, Mode, Policy, WidgetSettings
from support.uploads.access import IMPORT


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    detail: str
    url: str = ""
    permission: str = ""  # that the page needs, if not everyone has it


def list_steps(user: User | AnonymousUser) -> list[Step]:
    """A step has a link only if this user may open its page."""
    steps = [_mail(), _hours(), _currency(), _origins(), _articles(), _staff(), _mode()]
    return [
        replace(step, url="") if step.permission and not user.has_perm(step.permission) else step
        for step in steps
    ]


def _mail() -> Step:
    if settings.MAIL_IS_SET_UP:
        detail = _("Sent from %(address)s.") % {"address": settings.DEFAULT_FROM_EMAIL}
    else:
        detail = _("Set EMAIL_URL, or codes and unread replies cannot be sent.")
    return Step(_("E-mail"), settings.MAIL_IS_SET_UP, detail)


def _hours() -> Step:
    # By name, because that app sits above this one.
    hours = apps.get_model("escalations", "Hours").load()
    changes = Event.objects.filter(conversation=None, name="hours.changed")
    chosen = not hours.always_open or changes.exists()
    if not chosen:
        detail = _("Until you set them, customers are told that staff answer around the clock.")
    else:
        detail = _("Open around the clock.") if hours.always_open else _("Weekly hours are set.")
    return Step(_("Opening hours"), chosen, detail, "/admin/escalations/hours/")


def _currency() -> Step:
    # A remote store's products come with their currency, and its orders are not kept here.
    remote = not isinstance(get_store(), BuiltinStore)
    imported = Product.objects.exists() if remote else currency_is_settled()
    if imported:
        detail = _("Prices and the policy's limits are in %(currency)s.")
    else:
        detail = _("It is %(currency)s until you import your orders, which set it.")
    detail %= {"currency": Shop.load().currency}
    return Step(
        _("Currency"),
        imported,
        detail,
        "/admin/support/policy/" if imported else "/admin/uploads/upload/add/",
        "" if imported else IMPORT,
    )


def _origins() -> Step:
    origins = WidgetSettings.load().origins.split()
    detail = ", ".join(origins) or _("Add your shop's address, or the chat will not work there.")
    return Step(_("Allowed origins"), bool(origins), detail, "#id_origins")


def _articles() -> Step:
    count = Article.objects.count()
    detail = _("Articles that the agent answers from: %(count)s.") % {"count": count}
    return Step(_("Help articles"), count > 0, detail, "/admin/support/article/")


def _staff() -> Step:
    count = (
        User.objects.filter(is_active=True, groups__name__in=["agent", "supervisor"])
        .distinct()
        .count()
    )
    detail = _("Agents and supervisors who take handoffs: %(count)s.") % {"count": count}
    return Step(_("Staff"), count > 0, detail, "/admin/auth/user/", "auth.view_user")


def _mode() -> Step:
    mode = Mode(Policy.current().mode)
    acts = mode in (Mode.APPROVE, Mode.FULL)
    return Step(_("Mode"), acts, f"{mode.label}.", "/admin/support/policy/")
