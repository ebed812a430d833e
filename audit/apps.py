from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _

from audit.trail.triggers import install_triggers


class AuditConfig(AppConfig):
    name = "audit"
    verbose_name = _("Audit")

    def ready(self) -> None:
        from audit.trail import staff_names  # noqa: F401  (receivers)
        from audit.webhooks import admin, deliveries  # noqa: F401  (pages and a receiver)

        post_migrate.connect(install_triggers, sender=self)
