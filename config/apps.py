from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.translation import gettext_lazy as _


class ProjectConfig(AppConfig):
    name = "config"
    verbose_name = _("Access")

    def ready(self) -> None:
        from config import celery  # noqa: F401  (the Celery app)
        from config.operations.readiness import require_utf8
        from escalations.staff.roles import sync_roles

        pre_migrate.connect(require_utf8, sender=self)
        post_migrate.connect(sync_roles, sender=self)
