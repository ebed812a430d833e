from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SupportConfig(AppConfig):
    name = "support"
    verbose_name = _("Support")

    def ready(self) -> None:
        from support import backups  # noqa: F401  (registers itself)
        from support.notices import (
            conflicts,  # noqa: F401  (their receivers)
            shipping_warnings,  # noqa: F401  (their receivers)
            updates,  # noqa: F401  (their receivers)
        )
        from support.policy import versions  # noqa: F401  (their receivers)
        from support.privacy import directory, personal_data  # noqa: F401  (register themselves)
        from support.tools import reconciliation  # noqa: F401  (likewise)
