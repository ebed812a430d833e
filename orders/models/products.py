"""Products and their variants."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from orders.models.columns import check, money


class Product(models.Model):
    id = models.CharField(primary_key=True, max_length=200)
    title = models.CharField(_("title"), max_length=200, db_index=True)
    description = models.TextField(_("description"), blank=True)
    category = models.CharField(_("category"), max_length=200, blank=True, db_index=True)
    returnable = models.BooleanField(_("returnable"), default=True)
    specs = models.JSONField(_("specifications"), default=dict, blank=True)
    reviews = models.JSONField(_("reviews"), default=list, blank=True)
    image = models.TextField(blank=True, editable=False)
    url = models.TextField(blank=True, editable=False)
    tags = models.TextField(blank=True, editable=False)  # they help search, and are never shown
    as_of = models.DateTimeField(null=True, editable=False)  # of the export that it came from
    digest = models.CharField(max_length=64, blank=True, editable=False)  # of what that said

    class Meta:
        verbose_name = _("product")
        verbose_name_plural = _("products")

    def __str__(self) -> str:
        return self.title


class Variant(models.Model):
    sku = models.CharField(_("SKU"), primary_key=True, max_length=200)
    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    position = models.PositiveIntegerField(default=0, editable=False)
    price = money(_("price"))
    stock = models.PositiveIntegerField(_("stock"), null=True, blank=True)
    options = models.JSONField(_("options"), default=dict, blank=True)

    class Meta:
        ordering = ["position", "sku"]
        verbose_name = _("variant")
        constraints = [check("variant_price_not_negative", price__gte=0)]

    def __str__(self) -> str:
        return self.sku
