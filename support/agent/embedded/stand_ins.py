"""Puts a plain number in the place of each order reference, for as long as a message is read.

So "2026/1305" and "shop 1301" are cut into clauses, classified and ruled out just as "1002" is,
and no part of one is taken for an amount, a phone number or a coupon.
"""

import re
from collections.abc import Iterator
from itertools import count, pairwise

from orders.order_numbers import RUN, Runs, runs_of
from support.agent import words
from support.agent.embedded.addresses import mask_address
from support.agent.embedded.numbers import FLAGS
from support.agent.embedded.references import (
    CALLED_A_NUMBER,
    DATE,
    ENDS_THERE,
    GLUED,
    OTHER_BEFORE,
    PRICE_OR_COUPON_BEFORE,
    TOKEN,
    UNIT_AFTER,
    hide_links,
    is_called_an_order,
    is_date_or_size,
    names_goods,
    stands_for_an_order,
)
from support.agent.embedded.situation import Situation
from support.agent.embedded.spelling import Speller

Span = tuple[int, int]

MAX_REFERENCES = 50
LONG = 7  # digits, from which a number could pass for a phone's
MONEY_BEFORE = re.compile(words.fill(r"(?:[$£€¥₹]|{stand_ins.money_before}) ?$"), FLAGS)
MONEY_AFTER = re.compile(words.fill(r" ?(?:[$£€]|{stand_ins.money_after})"), FLAGS)
REFUND_BEFORE = re.compile(words.fill("{stand_ins.refund_before}$"), FLAGS)
SMALL_WORDS = re.compile(words.pattern("stand_ins.small_words"), FLAGS)


def put_stand_ins(text: str, situation: Situation, speller: Speller) -> tuple[str, dict[str, str]]:
    """The text to read, and what was typed in the place of each stand-in."""
    if situation.step in ("name", "coupon", "phone"):
        return text, {}
    # The reader's patterns take one letter and four digits for an order, and for nothing else.
    unused = (code for number in count(7001) if (code := f"Q{number}") not in text.upper())
    typed: dict[str, str] = {}
    parts, done = [], 0
    for start, end in _Finder(text, situation, speller).find()[:MAX_REFERENCES]:
        earlier = [code for code, spelt in typed.items() if spelt == text[start:end]]
        code = earlier[0] if earlier else next(unused)
        typed[code] = text[start:end]
        lead = text[done:start].removesuffix("#")
        parts += [re.sub(r"(?a)(?<=\w)[-_/.:]?$|^[-_/]$", " ", lead), code]
        parts.append(" " if re.match(r"(?a)[-_/.:]?\w", text[end:]) else "")
        done = end
    return "".join([*parts, text[done:]]), typed


def put_back(text: str, typed: dict[str, str]) -> str:
    return re.sub(r"Q\d{4}", lambda code: typed.get(code[0], code[0]), text)


class _Finder:
    def __init__(self, text: str, situation: Situation, speller: Speller) -> None:
        self.text, self.situation, self.speller = text, situation, speller
        self.visible = hide_links(text)
        self.tokens = [token.span() for token in TOKEN.finditer(self.visible)]
        self.real = [runs_of(number) for number in situation.order_numbers]
        self.shapes = set(map(_shape, self.real))
        self.letters = {run for runs in self.real for run in runs if not run.isdecimal()}

    def find(self) -> list[Span]:
        real = self._whole_tokens([span for span in self._matches() if self._is_meant(span)])
        spans = [wide for span in real if self._needs_stand_in(wide := self._with_affixes(span))]
        for start, end in self.tokens:
            if any(start < to and since < end for since, to in [*real, *spans]):
                continue
            glued = GLUED.match(self.text, start, end)
            span = (glued.end() if glued else start, end)
            wide = self._with_affixes(span)
            if self._is_unknown_reference(wide):
                spans.append(wide)
        outside = mask_address(self.text) if spans else ""  # "12 Maple Street" is not order MAPLE
        spans = sorted(s for s in spans if outside[s[0] : s[1]] == self.text[s[0] : s[1]])
        return [s for at, s in enumerate(spans) if not at or spans[at - 1][1] <= s[0]]

    def _around(self, span: Span) -> tuple[str, str, str]:
        start, end = span
        return self.text[start:end], self.text[max(start - 40, 0) : start], self.text[end:][:40]

    def _matches(self) -> Iterator[Span]:
        """The longest stretches that spell a real number, from left to right."""
        numbers, done = self.situation.numbers, 0
        runs = list(RUN.finditer(self.visible)) if self.real else []
        for at, first in enumerate(runs):
            spelt, reach, best = "", first.start(), 0
            for run in runs[at : at + numbers.longest] if first.start() >= done else ():
                gap = self.text[reach : run.start()]
                if not re.fullmatch(r" ?[^\w\s,;]{0,2}_? ?", gap) or len(spelt) >= numbers.longest:
                    break
                spelt, reach = spelt + run[0].casefold(), run.end()
                if numbers.may_match(spelt) and numbers.match(self.text[first.start() : reach]):
                    best = reach
            if best:
                done = best
                yield first.start(), best

    def _whole_tokens(self, spans: list[Span]) -> list[Span]:
        """Order 1308 is not meant by "1308.2" or "EU-1308". It is by "1308/1309" and "no.1308"."""
        for start, end in self.tokens:
            inside = [span for span in spans if span[0] < end and start < span[1]]
            if not inside:
                continue
            left, right = self.text[start : inside[0][0]], self.text[inside[-1][1] : end]
            between = [self.text[a[1] : b[0]] for a, b in pairwise(inside)]
            glued = GLUED.match(f"{left}0")
            fits = (
                not left or (glued and glued[0] == left) or self._is_prose(left, left[-1] in ".:"),
                not right or self._is_prose(right, True),
                all(len(gap) == 1 for gap in between),
                len(inside) == 1 or all(to - since > 2 for since, to in inside),
            )
            if not all(fits):
                spans = [span for span in spans if span not in inside]
        return spans

    def _is_prose(self, text: str, set_apart: bool) -> bool:
        word = text.strip("-.:")
        return set_apart and len(word) > 2 and word.islower() and self.speller.is_everyday(word)

    def _is_meant(self, span: Span) -> bool:
        code, before, after = self._around(span)
        if is_called_an_order(before) or before.endswith("#"):
            return not SMALL_WORDS.fullmatch(code) or self._stands_out(code)
        if any(map(str.isdigit, code)):
            priced = MONEY_AFTER.match(after) or re.search(r"[$£€¥₹] ?$", before)
            other = priced or (OTHER_BEFORE.search(before) and not any(map(str.isalpha, code)))
            return not other and not names_goods(code, before, after, self.situation)
        spelt = runs_of(code)
        everyday = all(self.speller.is_everyday(w) or w in self.situation.terms for w in spelt)
        return not everyday or self._stands_out(code) or code == self.text

    def _needs_stand_in(self, span: Span) -> bool:
        """Plain digits can be so many things that they are left to `take_orders`."""
        code, before, after = self._around(span)
        if stands_for_an_order(before, after) and len(code) != 4:
            return True
        if re.fullmatch(r"\d\d?\W\d\d?(?:\W\d+)?", code):
            return is_called_an_order(before) or before.endswith("#")  # or else it is a date
        if not code.isdecimal() or len(code) >= LONG:
            return True
        in_a_token = re.search(r"(?a)\w[-_/.:]?$", before) or re.match(r"[-_/.:]?\w", after, FLAGS)
        asked_back = REFUND_BEFORE.search(before) and ENDS_THERE.match(after)
        return len(code) > 2 and bool(in_a_token or asked_back)

    def _with_affixes(self, span: Span) -> Span:
        """In "US 1311" the letters belong to the number, also if their only order is EU-1311."""
        code, before, after = self._around(span)
        start, end = span
        if sum(map(str.isdigit, code)) < 3:
            return span
        prefix = re.search(r"(?<!\S)#?([^\W\d_]+) ?[- #] ?$", before)
        if code[0].isdigit() and prefix and self._is_affix(prefix[1], 0):
            start -= len(before) - prefix.start(1)
        suffix = re.match(r" ([^\W\d_]+)\b(?!'| ?[-#]? ?\d)", after)
        if code[-1].isdigit() and suffix and self._is_affix(suffix[1], -1):
            end += suffix.end()
        return start, end

    def _is_affix(self, word: str, side: int) -> bool:
        folded = word.casefold()
        affixes = {runs[side] for runs in self.real if runs[1:] and not runs[side].isdecimal()}
        if SMALL_WORDS.fullmatch(word) or not word.isascii() or folded in self.situation.terms:
            return False
        odd = self._stands_out(word) or not self.speller.is_word(folded)
        return folded in affixes or (odd and len(folded) in map(len, affixes))

    def _is_unknown_reference(self, span: Span) -> bool:
        """It matches no order, and is a reference all the same. The customer has to be told."""
        code, before, after = self._around(span)
        runs, digits = runs_of(code), sum(map(str.isdigit, code))
        if not digits:
            return self._is_unknown_word(code, before, after)
        if code.isdecimal() and digits < LONG:
            return False
        if CALLED_A_NUMBER.search(before):
            return True
        if names_goods(code, before, after, self.situation):
            return False
        if stands_for_an_order(before, after) and digits > 1:
            return True
        if DATE.fullmatch(code) or UNIT_AFTER.match(after):
            return False
        if is_called_an_order(before):
            return digits > 2 or (
                not is_date_or_size(code, after) and (digits > 1 or code.isupper())
            )
        if OTHER_BEFORE.search(before) or MONEY_BEFORE.search(before) or MONEY_AFTER.match(after):
            return False
        if all(map(str.isdecimal, runs)):
            return digits > 4 and _shape(runs) in self.shapes
        if is_date_or_size(code, after):
            return digits > 2 and _shape(runs) in self.shapes  # "1500-L" beside their 1400-M
        like_theirs = " " in code or bool(self.letters & set(runs))
        return digits > 2 and like_theirs and not PRICE_OR_COUPON_BEFORE.search(before)

    def _is_unknown_word(self, code: str, before: str, after: str) -> bool:
        """Most words beside "order" are only words, so this needs more signs than digits do."""
        runs, speller = runs_of(code), self.speller
        numbered = bool(CALLED_A_NUMBER.search(before) or before.endswith("#"))
        called, alone = is_called_an_order(before), stands_for_an_order(before, after)
        like_theirs = _shape(runs) in self.shapes
        if len(code) < 3 or not code.isascii() or not (numbered or called or alone or like_theirs):
            return False
        ordinary = (speller.is_everyday, speller.is_typo, SMALL_WORDS.fullmatch)
        if all(run in self.situation.terms or any(f(run) for f in ordinary) for run in runs):
            return False
        loud, odd = self._stands_out(code), not all(map(speller.is_word, runs))
        if numbered:
            return loud or odd
        if any(not any(map(str.isdecimal, real)) for real in self.real):  # theirs have no digits
            return (
                alone or ((loud or odd) and (called or (loud and odd))) or (odd and runs[1:] != ())
            )
        if alone:
            return (loud and (called or (odd and len(code) > 3))) or (
                called and odd and len(code) > 4
            )
        return called and loud and odd and len(code) > 3

    def _stands_out(self, word: str) -> bool:
        return word.isupper() and not self.text.isupper() and word != "I"


def _shape(runs: Runs) -> tuple[tuple[bool, int], ...]:
    return tuple((run.isdecimal(), len(run)) for run in runs)
