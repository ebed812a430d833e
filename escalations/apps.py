from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class EscalationsConfig(AppConfig):
    name = "escalations"
    verbose_name = _("Inbox")

    def ready(self) -> None:
        from escalations import personal_data  # noqa: F401  (registers itself)
        from escalations.compliance import requests  # noqa: F401  (a receiver)
        from escalations.queue import intake  # noqa: F401  (connects its receivers)
        from escalations.staff import backups, tokens  # noqa: F401  (register themselves)
        from escalations.staff.signin import events  # noqa: F401  (receivers)
