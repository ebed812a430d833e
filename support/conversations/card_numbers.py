"""Removes card numbers from what a customer typed, before it is stored or read."""

import re

GAP = r"(?:[^\S\n]|[._–—-]){1,3}"  # a wallet or a web page pastes other spaces and dashes
DIGIT_RUN = re.compile(rf"(?<![A-Za-z\d])\d+(?:{GAP}\d+)*")
MASKED_CARD = re.compile(rf"(?:•(?:{GAP})?){{9,}}\d{{1,4}}")
SECURITY_CODE = re.compile(
    r"((?<![a-z])(?:cvv2?|cvc2?|security code)|安全码)(\W{0,3}(?:is\s|是)?)\d{3,4}(?!\d)", re.I
)


def mask_cards(text: str) -> str:
    return SECURITY_CODE.sub(r"\1\2•••", DIGIT_RUN.sub(_mask_run, text))


def _mask_run(run: re.Match[str]) -> str:
    """A card may have other numbers right beside it, such as its expiry date."""
    groups = list(re.finditer(r"\d+", run[0]))
    text = list(run[0])
    for first in range(len(groups)):
        digits = ""
        for group in groups[first : first + 6]:
            digits += group[0]
            if _is_card(digits):
                for index in range(groups[first].start(), group.end() - 4):
                    text[index] = "•" if run[0][index].isdigit() else text[index]
    return "".join(text)


def _is_card(digits: str) -> bool:
    # No card network starts with 0 or 1, but lists of order numbers often do.
    if not 13 <= len(digits) <= 19 or int(digits[0]) < 2:
        return False
    luhn = (sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits)))
    return sum(luhn) % 10 == 0
