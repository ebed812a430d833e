"""Finds a postal address, street first or Chinese. A doubtful one is left for the customer's form."""

import re

from orders.countries import country_code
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
# A street and a town that end the message. The rules then say what else that country needs.
INCOMPLETE = re.compile(
    rf"(?!\d+ the\b)(?P<line1>{STREET})(?:{GAP}(?P<line2>{UNIT}))?(?: ?[,\n] ?| in )"
    rf"(?!thank|thx|cheers|asap|i\b)(?P<city>(?-i:(?=[A-Z])){NAME}(?: (?-i:(?=[A-Z])){NAME}){{0,2}}?)"
    rf"(?:{GAP}(?P<region>{'|'.join(REGIONS)}))?(?:{GAP}(?P<zip>\d{{3,6}}))?"
    rf"(?:{GAP}(?P<country>{COUNTRY}))?(?=,?(?: please| instead| thanks)?[ .!?]{{0,3}}$)",
    re.I,
)
FOREIGN = re.compile(
    rf"(?<=to ){HOUSE}(?: {NAME}){{1,5}}(?:,(?: {NAME}){{1,3}}){{1,3}},? \d{{5,6}}\b", re.I
)

# As most of Europe writes it, with the postcode before the town: "Lindenweg 4, 80331 Munich".
PROPER = rf"(?-i:(?=[^a-z])){NAME}"
CONTINENTAL = re.compile(
    rf"(?P<line1>\b(?!order\b)(?:{PROPER} ){{0,2}}{NAME} \d{{1,3}}[a-z]?"
    rf"|{HOUSE},? (?:{NAME} ){{1,4}}?{NAME}) ?[,\n] ?(?P<zip>\d{{4}} ?(?-i:[A-Z]{{2}})|\d{{4,5}}) "
    rf"(?P<city>{PROPER}(?: {PROPER})?)(?:, ?(?P<country>{PROPER}(?: {PROPER})?))?",
    re.I,
)

# Province, city, then a street with its number. The building and the room follow that.
PROVINCES = (
    "河北|山西|辽宁|吉林|黑龙江|江苏|浙江|安徽|福建|江西|山东|河南|湖北|湖南|广东|海南|四川|贵州|云南"
    "|陕西|甘肃|青海|台湾|内蒙古|广西|西藏|宁夏|新疆"
)
HAN = r"[\u4e00-\u9fff]"
NO_VERB = r"(?:(?![到成为是至址寄改送在的])[\u4e00-\u9fff])"
CHINESE = re.compile(
    rf"(?:(?P<region>(?:{PROVINCES})(?:省|{HAN}{{0,3}}自治区)?) ?)?"
    rf"(?P<city>(?:北京|上海|天津|重庆|成都)市?|(?(region){HAN}|{NO_VERB}){{2,4}}?(?:市|自治州)) ?"
    rf"(?P<line1>(?:{HAN}{{1,8}} ?){{0,2}}?{HAN}{{1,10}}?(?:路|街|道|巷|弄|胡同|村)"
    rf"(?:{HAN}{{1,2}}段)? ?\d{{1,5}}[号弄])"
    rf"(?: ?(?P<line2>(?:{HAN}{{0,10}}[a-z\d-]{{1,4}}(?!\d)(?:号楼|单元|[栋幢座楼层室号])? ?){{1,4}}))?"
    r"(?:[, ]{0,2}(?:邮编:? ?)?(?P<zip>\d{6})(?!\d))?",
    re.I,
)
# A correction that gives one part of an address, after a few words at most.
AMENDMENT = re.compile(
    r"\D{0,24}?(?<![a-z])"
    rf"(?:(?P<line2>{UNIT})|(?P<line1>{STREET})"
    r"|(?:(?:zip|post) ?(?:code)?(?: is)?:? |邮编是?)?(?P<postcode>\d{5,6})"
    r"|(?P<room>\d{3,4})室?)(?:,? not [\w ]{1,12})?[ .!]{0,3}",
    re.I,
)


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
        line2, found = re.subn(r"\d{3,4}(?=室?$)", match["room"], address.line2)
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
