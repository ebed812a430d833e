from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.urls import reverse

from orders.shopify.theme import write_snippet


class Command(BaseCommand):
    help = "Prints the Liquid that puts the chat in a Shopify theme and says who is signed in."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.SHOPIFY_SHOP or not settings.PUBLIC_URL:
            raise CommandError("Set SHOPIFY_SHOP and COUNTERHAND_URL as they are for the server.")
        self.stdout.write(write_snippet(settings.PUBLIC_URL + reverse("widget-script")))
