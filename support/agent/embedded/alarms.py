"""Finds what must reach a person, whatever another reader makes of the message."""

import re
from collections.abc import Callable, Sequence

from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.matching import hits
from support.agent.embedded.situation import Situation
from support.agent.requests import Intent
from support.agent.utterances import Command

ALARMS = (Intent.SAFETY, Intent.ACCOUNT_SECURITY, Intent.DISPUTE, Intent.HUMAN)
OVERRULES = 0.6  # the confidence that it takes, which is more than the reader needs on its own
# The reader skims the middle of a long text, so it is given a few sentences at a time.
PASSAGE = re.compile(r".{1,240}[^.!?。！？\n]{0,240}.?", re.S)


def find_alarms(
    messages: Sequence[str], titles: Callable[[], Sequence[str]] = tuple
) -> list[Command]:
    """Return each clear injury, hijacked account, chargeback or request for a person.

    One that rests on the name of something they bought, such as "two tablets", is none.
    `titles` is asked for those names only when there is an alarm.
    """
    alarms = []
    for passage in (each for text in messages for each in PASSAGE.findall(text)):
        if found := _read(passage):
            plainer = _without_names(passage, titles())
            alarms += found if plainer == passage or _read(plainer) else []
    return alarms


def _without_names(text: str, titles: Sequence[str]) -> str:
    """Put "item" in the place of each product's kind."""
    # Only what the thing is: the "fire" of a Fire Pit can also be a fire.
    names = sorted({name for title in titles for name in hits(title.rpartition(" ")[2], text)})
    if not names:
        return text
    return re.sub(rf"(?i)(?:\b(?:{'|'.join(map(re.escape, names))})(?:e?s)?\b ?)+", "item ", text)


def _read(passage: str) -> list[Command]:
    commands = embedded_reader().read(passage, Situation())
    return [each for each in commands if each.intent in ALARMS and each.confidence >= OVERRULES]
