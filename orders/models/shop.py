"""The shop's checkout settings and its coupons."""

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from orders.countries import read_countries
from orders.models.columns import check, money
from orders.money import ZERO


class Shop(models.Model):
    """One row: what checkout needs to know."""

    currency = models.CharField(_("currency"), max_length=3, default="USD")
    shipping = money(_("shipping fee"), default=ZERO)
    free_shipping_from = money(_("free shipping from"), null=True, blank=True)
    tax_percent = models.DecimalField(_("tax, %"), max_digits=5, decimal_places=3, default=0)
    return_address = models.TextField(_("return address"), blank=True)
    countries = models.TextField(
        _("countries that you ship to"),
        blank=True,
        db_default="",
        default="",
        help_text=_("Names or codes, with commas between them: US, Canada. Empty means anywhere."),
    )
    last_order = models.PositiveIntegerField(default=1000, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = _("checkout settings")
        permissions = [("use_shop_api", "Can use the shop API")]
        constraints = [check("shop_fees_not_negative", shipping__gte=0, tax_percent__gte=0)]

    def __str__(self) -> str:
        return str(self._meta.verbose_name).capitalize()

    def clean(self) -> None:
        try:
            self.countries = ", ".join(read_countries(self.countries))
        except ValueError as error:
            raise ValidationError({"countries": str(error)}) from error

    @property
    def ships_to(self) -> list[str]:
        """Country codes. Empty means anywhere."""
        return self.countries.replace(",", " ").split()

    @classmethod
    def load(cls) -> "Shop":
        return cls.objects.get_or_create(pk=1)[0]


class Coupon(models.Model):
    """Each customer can use a code once."""

    code = models.CharField(_("code"), primary_key=True, max_length=200)
    percent = models.PositiveSmallIntegerField(_("percent off"), default=0)
    amount = money(_("amount off"), default=ZERO)
    minimum = money(_("minimum spend"), default=ZERO)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)

    class Meta:
        verbose_name = _("coupon")
        verbose_name_plural = _("coupons")
        constraints = [check("coupon_in_range", percent__lte=100, amount__gte=0, minimum__gte=0)]

    def __str__(self) -> str:
        return self.code
