from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class UploadsConfig(AppConfig):
    name = "support.uploads"
    verbose_name = _("Uploads")

    def ready(self) -> None:
        from support.uploads import personal_data  # noqa: F401  (registers itself)
