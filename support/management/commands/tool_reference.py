from typing import Any

from django.core.management import BaseCommand

from support.tools.declaration import TOOLS, Level, Tool
from support.workflows import WORKFLOWS

INTRO = """# Tools

`counterhand tool_reference > docs/tools.md` writes this page from the tools' declarations.
Every call passes [the gate](architecture.md#the-gate). No tool takes a customer: identity comes from
the conversation. `escalate_to_human` is always available, and no tool deletes an account.
"""
RUNS = {
    Level.READ: "Level 0: read. Runs at once.",
    Level.REVERSIBLE: "Level 1: reversible. Runs at once on the customer's request, with Undo.",
    Level.BUSINESS: "Level 2: business effect. Needs the card's button, or a plain typed yes.",
    Level.MONEY: "Level 3: money or identity. Needs the card's button.",
}
TRAITS = ["needs_sign_in", "needs_fresh_proof", "needs_confirmation", "reversible", "idempotent"]


class Command(BaseCommand):
    help = "Prints the tool reference, as Markdown."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        parts = [INTRO]
        for level, heading in RUNS.items():
            name, _, how = heading.partition(". ")
            parts.append(f"## {name}\n\n{how}\n")
            parts += [describe(tool) for tool in TOOLS.values() if tool.level is level]
        self.stdout.write("\n".join(parts), ending="")


def describe(tool: Tool[Any, Any]) -> str:
    arguments = [
        f"`{name}`" if field.is_required() else f"`{name}` (optional)"
        for name, field in tool.arguments.model_fields.items()
    ]
    traits = [name.replace("_", " ") for name in TRAITS if getattr(tool, name)]
    workflows = [f"`{name}`" for name, workflow in WORKFLOWS.items() if tool in workflow.tools]
    return (
        f"### `{tool.name}`\n\n{tool.use} {tool.avoid}\n\n"
        f"- Arguments: {', '.join(arguments) or 'none'}\n"
        f"- Risk: {tool.risk}; {', '.join([*traits, f'times out after {tool.timeout:g} s'])}\n"
        f"- Workflows: {', '.join(sorted(workflows))}\n"
    )
