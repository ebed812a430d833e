"""Finds a postal address, street first or Chinese. A doubtful one is left for the customer's form."""

import re

from orders.countries import country_code
from orders.records import Address
from support.agent import words

REGIONS: dict[str, str] = {
    spelt.lower(): code
    for name, code in words.table("addresses.regions").items()
    for spelt in (code, name)
}
STREET_TYPE = words.pattern("addresses.street_types")
COMPASS_POINT = words.pattern("addresses.compass_points")
COUNTRY = words.pattern("addresses.countries")
NOT_A_STREET = words.pattern("addresses.not_a_street")
NOT_A_TOWN = words.pattern("addresses.not_a_town")
TOWN_BEFORE = words.pattern("addresses.town_before")
ZIP_BEFORE = words.pattern("addresses.postcode_before")
CLOSING = words.pattern("addresses.closing_after")
WORD = words.fill(r"(?!{addresses.not_a_name}\b)(?:[^\W\d]|\d+[a-z]{2}\b)")
NAME = rf"{WORD}[\w.'-]{{0,24}}"
HOUSE = r"(?<![\w#$])\d{1,6}[a-z]?"
UNIT = words.fill(r"(?:{addresses.units}\b\.? ?#?|#)\w{1,6}")
STREET = rf"{HOUSE} (?:{NAME} ){{0,4}}?{STREET_TYPE}\b\.?(?: {COMPASS_POINT}\b)?"
GAP = r"(?: ?[,\n] ?| )"

FULL = re.compile(
    rf"(?:(?P<before>{UNIT}){GAP})?"
    rf"(?P<line1>{HOUSE}(?: {NAME}){{1,5}}?(?={GAP}{UNIT}|[,\n])|{STREET})"
    rf"(?:{GAP}(?P<line2>{UNIT}))?{GAP}{TOWN_BEFORE}?(?P<city>{NAME}(?: {NAME}){{0,3}}?){GAP}"
    rf"(?:(?P<region>{'|'.join(REGIONS)}){GAP}(?:(?P<early>{COUNTRY}){GAP})?{ZIP_BEFORE}?"
    r"(?P<zip>\d{5}(?:-\d{4})?|[a-z]\d[a-z] ?\d[a-z]\d)"
    r"|(?P<uk>[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}))\b"
    rf"(?:{GAP}(?P<country>{COUNTRY})(?!\w))?",
    re.I,
)
PARTIAL = re.compile(
    rf"(?!{NOT_A_STREET}){STREET}(?:{GAP}{UNIT})?(?:(?:{GAP}{NAME}){{0,4}}{GAP}\d{{5,6}}\b)?", re.I
)
# A street and a town that end the message. The rules then say what else that country needs.
INCOMPLETE = re.compile(
    rf"(?!{NOT_A_STREET})(?P<line1>{STREET})(?:{GAP}(?P<line2>{UNIT}))?(?: ?[,\n] ?| {TOWN_BEFORE})"
    rf"(?!{NOT_A_TOWN})(?P<city>(?-i:(?=[A-Z])){NAME}(?: (?-i:(?=[A-Z])){NAME}){{0,2}}?)"
    rf"(?:{GAP}(?P<region>{'|'.join(REGIONS)}))?(?:{GAP}(?P<zip>\d{{3,6}}))?"
    rf"(?:{GAP}(?P<country>{COUNTRY}))?(?=,?{CLOSING}?[ .!?]{{0,3}}$)",
    re.I,
)
FOREIGN = re.compile(
    words.pattern("addresses.at_destination")
    + rf"{HOUSE}(?: {NAME}){{1,5}}(?:,(?: {NAME}){{1,3}}){{1,3}},? \d{{5,6}}\b",
    re.I,
)

# As most of Europe writes it, with the postcode before the town: "Lindenweg 4, 80331 Munich".
PROPER = rf"(?-i:(?=[^a-z])){NAME}"
CONTINENTAL = re.compile(
    rf"(?P<line1>\b(?!{words.pattern('orders.noun')}\b)(?:{PROPER} ){{0,2}}{NAME} \d{{1,3}}[a-z]?"
    rf"|{HOUSE},? (?:{NAME} ){{1,4}}?{NAME}) ?[,\n] ?(?P<zip>\d{{4}} ?(?-i:[A-Z]{{2}})|\d{{4,5}}) "
    rf"(?P<city>{PROPER}(?: {PROPER})?)(?:, ?(?P<country>{PROPER}(?: {PROPER})?))?",
    re.I,
)

CHINESE = re.compile(words.pattern("addresses.chinese", HAN=r"[\u4e00-\u9fff]"), re.I)
# A correction that gives one part of an address, after a few words at most.
AMENDMENT = re.compile(
    words.fill(
        r"\D{0,24}?(?<![a-z])(?:(?P<line2>{UNIT})|(?P<line1>{STREET})"
        r"|{addresses.new_postcode_before}?(?P<postcode>\d{5,6})"
        r"|(?P<room>\d{3,4}){addresses.room_after}?)"
        r"(?:{addresses.old_part_before}[\w ]{1,12})?[ .!]{0,3}",
        UNIT=UNIT,
        STREET=STREET,
    ),
    re.I,
)
ROOM = re.compile(words.fill(r"\d{3,4}(?={addresses.room_after}?$)"))


def take_address(text: str) -> tuple[Address | None, str]:
    """The last address with a street and a town, and the text without any address, whole or not."""
    address = None
    if not FULL.search(text) and (match := INCOMPLETE.search(text)):
        address = Address(
            line1=match["line1"],
            line2=match["line2"] or "",
            city=match["city"].rstrip("."),
            region=REGIONS.get((match["region"] or "").lower(), ""),
            postcode=match["zip"] or "",
            country=match["country"] or "",
        )
        text = text.replace(match[0], " ")
    if match := _continental(text):
        country = (match["country"] or "").rstrip(".")
        address = Address(
            line1=match["line1"],
            city=match["city"].rstrip("."),
            postcode=match["zip"],
            country=country if country_code(country) else "",
        )
        text = text.replace(match[0], " ")
    for match in FULL.finditer(text):
        address = Address(
            line1=match["line1"],
            line2=match["line2"] or match["before"] or "",
            city=match["city"],
            region=REGIONS.get((match["region"] or "").lower(), ""),
            postcode=(match["zip"] or match["uk"]).upper(),
            country=match["country"] or match["early"] or _country_of(match),
        )
    for match in CHINESE.finditer(text):
        address = Address(
            line1=match["line1"],
            line2=(match["line2"] or "").strip(),
            city=match["city"],
            region=match["region"] or "",
            postcode=match["zip"] or "",
            country="CN",
        )
    return address, PARTIAL.sub(" ", FOREIGN.sub(" ", FULL.sub(" ", CHINESE.sub(" ", text))))


def amend_address(address: Address, text: str) -> Address | None:
    """As in "sorry, apt 3C". None if the text is no such correction."""
    match = AMENDMENT.fullmatch(text)
    if match and match["room"]:
        if address.country != "CN":
            return None
        line2, found = ROOM.subn(match["room"], address.line2)
        return address.model_copy(update={"line2": line2}) if found else None
    parts = {name: part for name, part in match.groupdict().items() if part} if match else {}
    return address.model_copy(update=parts) if parts else None


def mask_address(text: str) -> str:
    """An address's commas would cut it into clauses, so they are hidden from the splitter."""
    if found := _continental(text):
        text = text.replace(found[0], "x" * len(found[0]))
    for pattern in (FULL, CHINESE, INCOMPLETE):
        text = pattern.sub(lambda match: "x" * len(match[0]), text)
    return text


def _continental(text: str) -> re.Match[str] | None:
    return None if FULL.search(text) else CONTINENTAL.search(text)


def _country_of(match: re.Match[str]) -> str:
    """An address without a country takes the order's, so a foreign postcode must name its own."""
    if match["uk"]:
        return "GB"
    return "CA" if match["zip"][0].isalpha() else ""
