"""Resolves which variant is wanted, to buy or in the place of another."""

import re
from collections.abc import Sequence

from orders.records import Line, Reason, Variant
from orders.search.words import words
from support.agent.embedded.matching import hits, named_goods, names_option, option_hits
from support.agent.embedded.resolution.descriptions import BY_PRICE, by_price
from support.agent.embedded.task_words import narrow
from support.agent.order_history import read_order
from support.agent.requests import Intent
from support.agent.turn import Option, Turn
from support.agent.utterances import Utterance
from support.agent.words import fill, listed, pattern, spaced
from support.workflows.steps import given_lines

SAME = spaced("variants.same")
SIZES = ["XXS", "XS", "S", "M", "L", "XL", "XXL", "XXXL"]
SIZE_UP = re.compile(pattern("variants.size_up"), re.I)
SIZE_DOWN = re.compile(pattern("variants.size_down"), re.I)
REPLACE = spaced("variants.replacing")
FILLER = listed("variants.filler")
SEPARATORS = re.compile(fill("{swaps.separators}|[,，]"))

Options = Sequence[Option[Variant]]


def meant_to_buy(turn: Turn, options: Options) -> Options:
    def named(utterance: Utterance) -> Options:
        text = f"{utterance.item} {utterance.wanted}"
        scores = [
            option_hits(o.value, text) + (o.key.casefold() in text.casefold()) for o in options
        ]
        best = [o for o, score in zip(options, scores, strict=True) if score == max(scores) > 0]
        return _by_price(best or options, text) or best

    meant = narrow(turn.task, "variant", options, named) or options
    # After "does it come in yellow?", "I'll have that" means the yellow one.
    asked = turn.state.finished.summary.get("question", "") if turn.state.finished else ""
    return [o for o in meant if o.value.covers(1) and option_hits(o.value, asked)] or meant


def meant_instead(turn: Turn, line_id: int, options: Options) -> Options:
    lines, step = given_lines(turn, read_order(turn, turn.task.order)), f"variant:{line_id}"
    line = next(each for each in lines if each.id == line_id)
    broken = turn.values.reason in (Reason.DAMAGED, Reason.DEFECTIVE)

    def named(utterance: Utterance) -> Options:
        answers = utterance.intent == Intent.ANSWER and utterance.step in (step, "confirm")
        # They may name the variant while they are still being asked why.
        answers |= utterance.step == "reason" and _is_only_options(utterance.text, options)
        wanted = utterance.wanted or (utterance.item if answers else "")
        if len(lines) == 1 and (resized := _next_size(options, line, utterance.text)):
            return _closest(options, line, wanted) or resized
        if not wanted and broken and hits(REPLACE, utterance.text):
            return _closest(options, line, SAME)
        if len(lines) > 1 and utterance.step != step and wanted:
            # Each item takes its variant from its own part of the sentence.
            parts = SEPARATORS.split(f"{utterance.item} {utterance.wanted}")
            wanted = " ".join(part for part in parts if [line] in named_goods(lines, part))
        if BY_PRICE.search(wanted):
            hit = [option_hits(option.value, wanted) for option in options]
            fitting = [o for o, count in zip(options, hit, strict=True) if count == max(hit)]
            return _by_price([o for o in fitting if o.key != line.sku], wanted)
        return _closest(options, line, wanted)

    return narrow(turn.task, step, options, named)


def _is_only_options(text: str, options: Options) -> bool:
    values = " ".join(value for option in options for value in option.value.options.values())
    return set() < set(words(text)) <= {*words(values), *FILLER}


def _by_price(options: Options, text: str) -> Options:
    in_stock = [option for option in options if option.value.covers(1)]
    return by_price(text, in_stock, lambda option: option.value.price)


def _next_size(options: Sequence[Option[Variant]], line: Line, text: str) -> list[Option[Variant]]:
    step = bool(SIZE_UP.search(text)) - bool(SIZE_DOWN.search(text))
    for name, size in line.options.items():
        if step and size.upper() in SIZES[1:-1]:
            wanted = line.options | {name: SIZES[SIZES.index(size.upper()) + step]}
            return [option for option in options if option.value.options == wanted]
    return []


def _closest(
    options: Sequence[Option[Variant]], line: Line, text: str
) -> Sequence[Option[Variant]]:
    """Whatever the customer does not mention stays as it is."""

    def fit(option: Option[Variant]) -> tuple[int, int]:
        values = option.value.options.items()
        changed = [value for name, value in values if line.options.get(name) != value]
        asked_for = sum(
            names_option(value, text) or value.startswith(f"{text} ")  # "12" for "12 inch"
            for value in changed
        )
        return asked_for + (option.key.casefold() in text.casefold()) * 100, -len(changed)

    best = max(map(fit, options))
    if best[0]:
        return [option for option in options if fit(option) == best]
    return [option for option in options if option.key == line.sku and hits(SAME, text)]
