from typing import Any

from django import template
from django.conf import settings

from escalations.staff import team
from support.agent.claude import outages
from support.models import Outage

register = template.Library()


@register.simple_tag(takes_context=True)
def claude_outages(context: Any) -> list[Outage]:
    """Those under way, for a supervisor. Anyone else gets none."""
    user = context.get("user")
    shown = settings.ANTHROPIC_API_KEY and user and user.has_perm(team.SUPERVISE)
    return list(outages.ongoing()) if shown else []
