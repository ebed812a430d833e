from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class OrdersConfig(AppConfig):
    name = "orders"
    verbose_name = _("Shop")

    def ready(self) -> None:
        from orders import backups, personal_data  # noqa: F401  (register themselves)
        from orders.search import fulltext, products, tasks  # noqa: F401  (a receiver and a job)
        from orders.stores.builtin import reconciliation  # noqa: F401  (likewise)

        post_migrate.connect(fulltext.install_indexes, sender=self)
