"""An address as a customer types it, in the codes that Shopify needs."""

from django.utils.translation import gettext as _

from orders.countries import country_code
from orders.errors import Category, Refusal
from orders.records import Address
from orders.stores.shopify import shapes


def in_codes(new: Address, old: shapes.Address | None) -> Address:
    if old is None or not old.country:
        raise Refusal("NO_SHIPPING_ADDRESS", _("That order isn't being sent to an address."))
    # Shopify would keep the tax and the shipping price of the old country.
    if new.country and country_code(new.country) != old.country:
        raise Refusal("ADDRESS_IN_ANOTHER_COUNTRY", _("I can't send an order to another country."))
    return new.model_copy(update={"country": old.country, "region": _region_code(new, old)})


def as_input(new: Address, old: shapes.Address) -> dict[str, str | None]:
    """Shopify replaces the whole address, so the recipient has to be given again."""
    return old.model_dump(
        include={"first_name", "last_name", "company", "phone"}, by_alias=True
    ) | {
        "address1": new.line1,
        "address2": new.line2,
        "city": new.city,
        "provinceCode": new.region or None,
        "zip": new.postcode,
        "countryCode": new.country,
    }


def _plain(name: str) -> str:
    return name.replace(".", "").casefold()


def _region_code(new: Address, old: shapes.Address) -> str:
    import pycountry

    # Some countries have no regions in Shopify, and in Britain nobody writes one.
    if not old.province_code or old.country == "GB":
        return ""
    same_city = _plain(new.city) == _plain(old.city or "")
    typed = new.region or (old.province_code if same_city else "")
    if _plain(typed) in (_plain(old.province_code), _plain(old.province or old.province_code)):
        return old.province_code
    for region in pycountry.subdivisions.get(country_code=old.country) or ():
        short = region.code.partition("-")[2]
        if _plain(typed) in map(_plain, (short, region.code, region.name)):
            return str(region.code if old.province_code.startswith(f"{old.country}-") else short)
    message = _("I need the state or province of that address, such as %(region)s.")
    message %= {"region": old.province or old.province_code}
    raise Refusal("REGION_NEEDED", message, Category.VALIDATION)
