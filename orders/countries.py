"""Countries, by the names that people type."""

import re
from functools import cache

from babel import Locale
from django.conf import settings
from django.utils.translation import get_language, to_locale
from django.utils.translation import gettext as _

from audit.matching import fold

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
    return _codes().get(plain_name(name), "")


def country_name(code: str) -> str:
    return str(Locale.parse(to_locale(get_language() or "en")).territories.get(code, code))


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
    """Names in the shop's languages and in each country's own. A later one wins."""
    import pycountry
    from babel.languages import get_official_languages
    from babel.localedata import exists

    names = {code: list(each) for code, each in EVERYDAY_NAMES.items()}
    native = {}
    for country in pycountry.countries:
        code = country.alpha_2
        names.setdefault(code, []).extend(v for k, v in country if k not in ("flag", "numeric"))
        for language in filter(exists, get_official_languages(code, de_facto=True)):
            native[Locale.parse(language).territories.get(code, code)] = code
    for language, _label in settings.LANGUAGES:
        territories = Locale.parse(to_locale(language)).territories
        for code, known in names.items():
            known.append(territories.get(code, code))
    listed = {name: code for code, known in names.items() for name in known}
    return {plain_name(name): code for name, code in (native | listed).items()}
