from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "audit.privacy"
    label = "compliance"  # its tables, migrations and permissions were released under this name

    def ready(self) -> None:
        from audit.privacy import backups, personal_data  # noqa: F401  (register themselves)
