from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from support.agent.commands import Intent
from support.agent.turn import Turn
from support.workflows.declaration import Workflow


@Workflow(
    name="needs_staff",
    topic="question",
    label=gettext_lazy("Ask for something else"),
    about="a repair, a warranty claim, or changing a return that is already arranged",
    tools=[],
)
def needs_staff(turn: Turn) -> None:
    turn.say(_("I can't arrange that myself. Shall I bring in a person?"))
    turn.offer(_("Talk to a person"), Intent.HUMAN, on_yes=True)
