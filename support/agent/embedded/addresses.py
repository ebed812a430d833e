"""Finds a street-first postal address. A doubtful one is left for the customer's form."""

import re

from orders.records import Address

STATES = (
    "AL Alabama,AK Alaska,AZ Arizona,AR Arkansas,CA California,CO Colorado,CT Connecticut,"
    "DE Delaware,DC District of Columbia,FL Florida,GA Georgia,HI Hawaii,ID Idaho,IL Illinois,"
    "IN Indiana,IA Iowa,KS Kansas,KY Kentucky,LA Louisiana,ME Maine,MD Maryland,MA Massachusetts,"
    "MI Michigan,MN Minnesota,MS Mississippi,MO Missouri,MT Montana,NE Nebraska,NV Nevada,"
    "NH New Hampshire,NJ New Jersey,NM New Mexico,NY New York,NC North Carolina,ND North Dakota,"
    "OH Ohio,OK Oklahoma,OR Oregon,PA Pennsylvania,RI Rhode Island,SC South Carolina,"
    "SD South Dakota,TN Tennessee,TX Texas,UT Utah,VT Vermont,VA Virginia,WA Washington,"
    "WV West Virginia,WI Wisconsin,WY Wyoming,AB Alberta,BC British Columbia,MB Manitoba,"
    "NB New Brunswick,NS Nova Scotia,ON Ontario,QC Quebec,SK Saskatchewan"
)
REGIONS = {name.lower(): state[:2] for state in STATES.split(",") for name in state.split(" ", 1)}
STREET_TYPE = (
    "street|st|avenue|ave|road|rd|drive|dr|lane|ln|boulevard|blvd|way|court|ct|place|pl|terrace"
    "|circle|parkway|pkwy|highway|hwy|square|close|crescent|trail|loop|row|plaza|broadway"
)
COUNTRY = r"usa|u\.s\.a?\.?|us|united states(?: of america)?|canada|uk|united kingdom"
# These words follow an order number, as in "1002 to 5 Elm St", and begin no street's name.
WORD = (
    r"(?!(?:to|at|is|and|for|from|on|in|it|my|order|should|please|instead)\b)"
    r"(?:[^\W\d]|\d+[a-z]{2}\b)"
)
NAME = rf"{WORD}[\w.'-]{{0,24}}"
HOUSE = r"(?<![\w#$])\d{1,6}[a-z]?"
UNIT = r"(?:(?:apt|apartment|suite|ste|unit|flat|floor|room)\b\.? ?#?|#)\w{1,6}"
STREET = rf"{HOUSE} (?:{NAME} ){{0,4}}?(?:{STREET_TYPE})\b\.?(?: (?:[ns][ew]|[nsew])\b)?"
GAP = r"(?: ?[,\n] ?| )"

FULL = re.compile(
    rf"(?:(?P<before>{UNIT}){GAP})?"
    rf"(?P<line1>{HOUSE}(?: {NAME}){{1,5}}?(?={GAP}{UNIT}|[,\n])|{STREET})"
    rf"(?:{GAP}(?P<line2>{UNIT}))?{GAP}(?:in )?(?P<city>{NAME}(?: {NAME}){{0,3}}?){GAP}"
    rf"(?:(?P<region>{'|'.join(REGIONS)}){GAP}(?:(?P<early>{COUNTRY}){GAP})?(?:zip(?: code)?:? )?"
    r"(?P<zip>\d{5}(?:-\d{4})?|[a-z]\d[a-z] ?\d[a-z]\d)"
    r"|(?P<uk>[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}))\b"
    rf"(?:{GAP}(?P<country>{COUNTRY})(?!\w))?",
    re.I,
)
PARTIAL = re.compile(
    rf"(?!\d+ the\b){STREET}(?:{GAP}{UNIT})?(?:(?:{GAP}{NAME}){{0,4}}{GAP}\d{{5,6}}\b)?", re.I
)
FOREIGN = re.compile(
    rf"(?<=to ){HOUSE}(?: {NAME}){{1,5}}(?:,(?: {NAME}){{1,3}}){{1,3}},? \d{{5,6}}\b", re.I
)


def take_address(text: str) -> tuple[Address | None, str]:
    """The last full address, and the text without any address, whole or not."""
    address = None
    for match in FULL.finditer(text):
        address = Address(
            line1=match["line1"],
            line2=match["line2"] or match["before"] or "",
            city=match["city"],
            region=REGIONS.get((match["region"] or "").lower(), ""),
            postcode=(match["zip"] or match["uk"]).upper(),
            country=match["country"] or match["early"] or "",
        )
    return address, PARTIAL.sub(" ", FOREIGN.sub(" ", FULL.sub(" ", text)))


def mask_address(text: str) -> str:
    """An address's commas would cut it into clauses, so they are hidden from the splitter."""
    return FULL.sub(lambda match: "x" * len(match[0]), text)
