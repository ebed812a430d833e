"""Finds what must reach a person, whatever another reader makes of the message."""

import re
from typing import TYPE_CHECKING

from support.agent.commands import Command, Intent, Situation

if TYPE_CHECKING:
    from support.agent.embedded.reader import EmbeddedReader

ALARMS = (Intent.SAFETY, Intent.ACCOUNT_SECURITY, Intent.DISPUTE, Intent.HUMAN)
OVERRULES = 0.6  # the confidence that it takes, which is more than the reader needs on its own
# The reader skims the middle of a long text, so it is given a few sentences at a time.
PASSAGE = re.compile(r".{1,240}[^.!?。！？\n]{0,240}.?", re.S)


def find_alarms(reader: "EmbeddedReader", text: str) -> list[Command]:
    """Each clear injury, hijacked account, chargeback or request for a person."""
    return [
        command
        for passage in PASSAGE.findall(text)
        for command in reader.read(passage, Situation())
        if command.intent in ALARMS and command.confidence >= OVERRULES
    ]
