"""What a new delivery address needs, by Google's data for each country. Imports are not held to it."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from django.utils.translation import gettext as _
from i18naddress import ValidationRules, get_validation_rules, load_validation_data

from orders.countries import country_code, country_name, plain_name
from orders.errors import Category, Refusal
from orders.prose import join_items, join_sentences
from orders.records import Address

MOST_NAMED = 12  # countries


class BadAddress(Refusal):
    """The customer can mend it. `faults` names the fields."""

    def __init__(self, code: str, message: str, faults: list[str]) -> None:
        super().__init__(code, message, Category.VALIDATION, fields=faults)
        self.faults = faults


def complete_address(
    address: Address, ships_to: Sequence[str], old: Address | None = None
) -> Address:
    """Fill in what goes without saying: the country, and the region of a move within one town."""
    address = _with_country(address, ships_to, old)
    if address.region or not address.postcode or old is None:
        return address
    here, there = ((plain_name(a.city), country_code(a.country)) for a in (address, old))
    moved = address.model_copy(update={"region": old.region})
    # Towns share names, so the postcode has to agree.
    return moved if here == there and here[1] and not _faults(moved, here[1]) else address


def _with_country(address: Address, ships_to: Sequence[str], old: Address | None) -> Address:
    """One that names no country is in the old one's, or else in the only one that it can be in."""
    if address.country:
        return address
    if old and old.country:
        return address.model_copy(update={"country": old.country})
    # Americans leave their country out, and a state with its ZIP code is no other country's.
    fitting = [code for code in ships_to or ["US"] if not _faults(address, code)]
    only = ships_to if len(ships_to) == 1 else fitting
    return address.model_copy(update={"country": only[0]}) if len(only) == 1 else address


def require_deliverable(
    address: Address, ships_to: Sequence[str], old: Address | None = None
) -> None:
    """Refuse an address that the shop cannot deliver to.

    An empty `ships_to` means anywhere. An order may always stay in the country of its `old` one.
    """
    address = complete_address(address, ships_to, old)
    typed = address.country
    if not (country := country_code(typed)):
        unknown = _("I don't know the country “%(country)s”.") % {"country": typed} if typed else ""
        message = join_sentences(unknown, _("Which country is that address in?"))
        raise BadAddress("COUNTRY_NEEDED", message, ["country"])
    if ships_to and country not in ships_to and not (old and country_code(old.country) == country):
        message = _("Sorry, we don't ship to %(country)s.") % {"country": country_name(country)}
        served = _("We ship to: %(countries)s.")
        served %= {"countries": join_items(sorted(map(country_name, ships_to)))}
        message = join_sentences(message, served if len(ships_to) <= MOST_NAMED else "")
        raise BadAddress("COUNTRY_NOT_SERVED", message, ["country"])
    if faults := _faults(address, country):
        code = "REGION_NEEDED" if "region" in faults else "POSTCODE_NEEDED"
        raise BadAddress(code, join_sentences(*faults.values()), list(faults))


def is_region(name: str, country: str) -> bool:
    return plain_name(name) in _regions(country)


def is_postcode(text: str, country: str, region: str = "") -> bool:
    """By its form, and by its start where a region has its own. No list of real ones is kept."""
    rules = _rules(country, region)
    code = " ".join(unicodedata.normalize("NFKC", text).upper().split())
    code = code.removeprefix(rules.postal_code_prefix)
    if not rules.postal_code_matchers:
        return False
    form, *starts = rules.postal_code_matchers
    # A space or a hyphen may be one too many, as in "787 01".
    spellings = (code, re.sub(r"[ -]", "", code))
    return any(form.fullmatch(each) and all(s.match(each) for s in starts) for each in spellings)


def _faults(address: Address, country: str) -> dict[str, str]:
    """A sentence for each field that is missing or wrong."""
    needed, faults = set(_rules(country).required_fields), {}
    if country == "CN":  # its carriers go by place names, and few people know their postcode
        needed -= {"postal_code", *(["country_area"] if _is_chinese_city(address.city) else [])}
    region = _regions(country).get(plain_name(address.region), "")
    rules = _rules(country, region)
    names = {
        "country": country_name(country),
        "region": address.region,
        "postcode": address.postcode,
        "example": next(iter(rules.postal_code_examples), ""),
    }
    if "country_area" in needed and not address.region:
        faults["region"] = _("That address needs its state or province.")
    elif "country_area" in needed and _regions(country) and not region:
        faults["region"] = _("I don't know “%(region)s” as a state or province of %(country)s.")
    if not address.postcode:
        if "postal_code" in needed:
            faults["postcode"] = _("That address needs its postcode.")
    elif rules.postal_code_matchers and not is_postcode(address.postcode, country):
        faults["postcode"] = _("“%(postcode)s” isn't a postcode in %(country)s, like %(example)s.")
    elif rules.postal_code_matchers and not is_postcode(address.postcode, country, region):
        faults["postcode"] = _("The postcode %(postcode)s isn't in %(region)s. Please check both.")
    return {field: sentence % names for field, sentence in faults.items()}


@lru_cache(maxsize=256)
def _rules(country: str, region: str = "") -> ValidationRules:
    return get_validation_rules({"country_code": country, "country_area": region})


@lru_cache(maxsize=64)
def _regions(country: str) -> dict[str, str]:
    """Google's key for each region, by its names and by its ISO 3166-2 code and name."""
    import pycountry

    choices = _rules(country).country_area_choices
    keys = {plain_name(name): key for key, label in choices for name in (key, label)}
    data = load_validation_data(country)[country]
    by_iso = dict(
        zip(
            data.get("sub_isoids", "").split("~"), data.get("sub_keys", "").split("~"), strict=False
        )
    )
    for region in pycountry.subdivisions.get(country_code=country) or ():
        short = region.code.partition("-")[2]
        if key := keys.get(plain_name(region.name)) or by_iso.get(short):
            keys = {plain_name(name): key for name in (short, region.code, region.name)} | keys
    # "Zhejiang Sheng" and "Moskovskaya oblast" are also known by their first word.
    for key, label in choices:
        if len(words := label.split()) == 2 and sum(words[1] in each for _k, each in choices) > 5:
            keys.setdefault(plain_name(words[0]), key)
    return keys


@lru_cache(maxsize=256)
def _is_chinese_city(name: str) -> bool:
    """Such a city's name is enough to tell its province, or it is one."""
    places = (key.split("/")[1:3] for key in load_validation_data("CN"))
    known = {place.removesuffix("市") for path in places for place in path}
    return is_region(name, "CN") or name.removesuffix("市") in known
