"""Finds what must reach a person, whatever another reader makes of the message."""

import re
from collections.abc import Sequence

from support.agent.embedded.loading import embedded_reader
from support.agent.embedded.situation import Situation
from support.agent.requests import Intent
from support.agent.utterances import Command

ALARMS = (Intent.SAFETY, Intent.ACCOUNT_SECURITY, Intent.DISPUTE, Intent.HUMAN)
OVERRULES = 0.6  # the confidence that it takes, which is more than the reader needs on its own
# The reader skims the middle of a long text, so it is given a few sentences at a time.
PASSAGE = re.compile(r".{1,240}[^.!?。！？\n]{0,240}.?", re.S)


def find_alarms(messages: Sequence[str]) -> list[Command]:
    """Each clear injury, hijacked account, chargeback or request for a person."""
    return [
        command
        for text in messages
        for passage in PASSAGE.findall(text)
        for command in embedded_reader().read(passage, Situation())
        if command.intent in ALARMS and command.confidence >= OVERRULES
    ]
