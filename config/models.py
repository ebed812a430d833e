"""Loads the models that have this app's label, which names their tables, permissions and pages."""

from audit.webhooks.models import Delivery, Webhook  # noqa: F401
from escalations.staff.models import LastForm, Token  # noqa: F401
