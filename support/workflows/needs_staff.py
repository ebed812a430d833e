from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.requests import Intent
from support.agent.turn import Turn
from support.workflows.declaration import Workflow


@Workflow(
    name="needs_staff",
    topic="question",
    label=gettext_lazy("Ask for something else"),
    tools=[],
)
def needs_staff(turn: Turn) -> None:
    turn.say(_("I can't arrange that myself. Shall I bring in a person?"))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
