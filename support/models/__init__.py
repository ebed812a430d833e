"""The tables of conversations, actions, the policy and help articles."""

from support.models.action import Action, Consent, Status
from support.models.conversation import (
    Author,
    Code,
    Control,
    Conversation,
    CustomerContext,
    Message,
    Proof,
    Standing,
    TaskState,
)
from support.models.help import Article
from support.models.mail import Mail
from support.models.policy import Mode, Policy
from support.models.usage import ConversationUsage, DailyUsage, Fallbacks, Outage, SpendingWarning
from support.models.widget import WidgetSettings

__all__ = [
    "Action",
    "Article",
    "Author",
    "Code",
    "Consent",
    "Control",
    "Conversation",
    "ConversationUsage",
    "CustomerContext",
    "DailyUsage",
    "Fallbacks",
    "Mail",
    "Message",
    "Mode",
    "Outage",
    "Policy",
    "Proof",
    "SpendingWarning",
    "Standing",
    "Status",
    "TaskState",
    "WidgetSettings",
]
