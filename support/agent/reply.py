"""Puts a turn's outcomes together as the messages that the customer gets."""

from django.utils.translation import gettext as _

from orders.port import get_store
from orders.prose import join_items, join_sentences
from support.agent.dialogue import name_task
from support.agent.outcomes import Outcome
from support.agent.requests import Request
from support.agent.turn import Turn
from support.conversations.replies import Reply
from support.workflows import WORKFLOWS


def shown_outcomes(turn: Turn) -> list[Outcome]:
    """Return those that the customer sees. The one that waits for them is last."""
    shown = (each for each in turn.outcomes if not each.queued)
    return sorted(shown, key=lambda each: each.waits or each.shows_card)


def use_words(turn: Turn, text: str) -> None:
    """Put Claude's text in the place of the templates. Cards, options and code's reports stay."""
    reworded = [each for each in shown_outcomes(turn) if not each.exact]
    parts = [reply for each in reworded for reply in each.replies] or [Reply()]
    for outcome in reworded:
        # The text may end in another question than the template did, so a yes needs reading.
        outcome.replies, outcome.offered = [], None
    cards = [card for part in parts for card in part.cards]
    reworded[-1].replies = [parts[-1].model_copy(update={"lead": text, "cards": cards})]


def compose(turn: Turn) -> list[Reply]:
    """Return the messages, and note in the state which buttons the last one has."""
    state, shown = turn.state, shown_outcomes(turn)
    replies = [reply for each in shown for reply in each.replies]
    # Two clauses of one message can lead to the same answer.
    replies = [reply for at, reply in enumerate(replies, 1) if reply not in replies[at:]]
    if turn.handoff:
        return _before_a_handoff(shown)
    has_card = any(each.plan or each.shows_card for each in shown)
    if queued := [each.task for each in turn.outcomes if each.queued and each.task]:
        labels = dict.fromkeys(map(name_task, queued))
        later = _("After this one: %(requests)s.") % {"requests": join_items(labels)}
        if not any(reply.lead for reply in replies):
            later = join_sentences(_("Let's take these one at a time."), later)
        if has_card and replies:  # in the card's own message, which a yes has to follow
            replies[-1].lead = "\n".join(filter(None, [replies[-1].lead, later]))
        else:
            last_word = len(shown[-1].replies) if shown and shown[-1].waits else 0
            replies.insert(len(replies) - last_word, Reply(lead=later))
    replies = replies or [Reply()]
    last, buttons = replies[-1], _buttons(shown)
    last.choices = [label for label in buttons if label not in last.options]
    if any(each.keeps_buttons for each in shown):
        state.buttons |= buttons
    elif buttons:
        state.buttons, state.listed = buttons, last.options
    elif last.text:
        state.listed = []  # a bare number now answers these words, and not the older list
    if last.text or has_card:
        speaking = [each for each in shown if each.replies or each.offered]
        # Under a card, a yes is about the card.
        state.offered = speaking[-1].offered if speaking and not has_card else None
    return replies


def _before_a_handoff(shown: list[Outcome]) -> list[Reply]:
    """Keep the facts, and ask nothing that the agent could no longer follow up."""
    return [
        reply
        for each in shown
        for reply in each.replies
        if reply.cards or (each.exact and not each.waits)
    ]


def _buttons(shown: list[Outcome]) -> dict[str, Request]:
    """Leave out those that offer what the store cannot do."""
    store = get_store()

    def works(request: Request) -> bool:
        workflow = WORKFLOWS.get(request.intent)
        return not workflow or all(store.supports(tool.name) for tool in workflow.writes)

    return {
        label: request
        for each in shown
        for label, request in each.buttons.items()
        if label == each.offered or works(request)
    }
