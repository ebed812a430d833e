"""Countries, by the names that people type."""

import re
from functools import cache

from babel import Locale
from babel.languages import get_official_languages
from babel.localedata import exists
from django.conf import settings
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _

from audit.admin.search import fold

EVERYDAY_NAMES = {
    "GB": ["UK", "Great Britain", "Britain", "England", "Scotland", "Wales", "Northern Ireland"],
    "US": ["America"],
    "NL": ["Holland"],
    "TR": ["Turkey"],
    "AE": ["UAE"],
    "XK": ["XK", "Kosovo"],  # which ISO 3166 lacks
}


def country_code(name: str) -> str:
    """The ISO 3166 code for a name or a code. Empty if it is none."""
    plain = plain_name(name)
    return plain and (_codes().get(plain) or _native_codes().get(plain, ""))


def country_name(code: str) -> str:
    return _name_in(to_locale(get_language() or "en"), code)


def require_country(name: str) -> str:
    if code := country_code(name):
        return code
    raise ValueError(_("“%s” is not a country. Give its name or its two-letter code.") % name)


def read_countries(text: str) -> list[str]:
    """The codes for a list of names or codes."""
    names = (name.strip() for name in re.split(r"[,;\n，、]", text))
    return list(dict.fromkeys(require_country(name) for name in names if name))


def plain_name(name: str) -> str:
    """The form in which two spellings of a place are equal."""
    return re.sub(r"^the |\band\b|[\W_]", "", fold(name).strip())


@cache
def _codes() -> dict[str, str]:
    """By ISO's names, and those in the shop's languages."""
    import pycountry

    names = {code: list(each) for code, each in EVERYDAY_NAMES.items()}
    for country in pycountry.countries:
        iso = [name for kind, name in country if kind not in ("flag", "numeric")]
        names.setdefault(country.alpha_2, []).extend(iso)
    for language, _label in settings.LANGUAGES:
        for code, known in names.items():
            known.append(_name_in(to_locale(language), code))
    return {plain_name(name): code for code, known in names.items() for name in known}


@cache
def _native_codes() -> dict[str, str]:
    """By each country's name for itself. It loads many locales, so it is asked last."""
    return {
        plain_name(_name_in(language, code)): code
        for code in sorted(set(_codes().values()))
        for language in filter(exists, get_official_languages(code, de_facto=True))
    }


def _name_in(locale: str, code: str) -> str:
    return str(Locale.parse(locale).territories.get(code, code))
