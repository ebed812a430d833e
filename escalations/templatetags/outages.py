from typing import Any

from django import template
from django.conf import settings

from escalations.quality.spending import near_caps
from escalations.staff import team
from support.agent.claude import outages
from support.agent.claude.spending import Cap
from support.models import Outage

register = template.Library()


@register.simple_tag(takes_context=True)
def claude_outages(context: Any) -> list[Outage | Cap]:
    """Those under way, and the caps that will soon cause one, for a supervisor. Anyone else gets none."""
    user = context.get("user")
    shown = settings.ANTHROPIC_API_KEY and user and user.has_perm(team.SUPERVISE)
    return [*outages.ongoing(), *near_caps()] if shown else []
