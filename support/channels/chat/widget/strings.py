"""Every word that the widget shows, in the active language."""

from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from support.channels.chat.widget import photos
from support.models import Control, Status
from support.workflows import WORKFLOWS

# Their labels are buttons that the agent understands at any time, with no reading.
STARTERS = ["order_status", "return", "search"]


def list_strings() -> dict[str, Any]:
    return {
        "open": _("Open chat"),
        "close": _("Close chat"),
        "support": _("Support"),
        "chatWith": _("Chat with %(name)s"),
        "greeting": _("Hi! Ask me about an order, a return or a product."),
        "disclosure": _(
            "You're chatting with an AI assistant. You can ask for a person at any time."
        ),
        "starters": [WORKFLOWS[name].label for name in STARTERS],
        "ai": _("AI assistant"),
        "team": _("Support team"),
        "you": _("You"),
        "today": _("Today"),
        "message": _("Message"),
        "write": _("Write a message…"),
        "writeToTeam": _("Write to the team…"),
        "send": _("Send"),
        "person": _("Talk to a person"),
        "privacy": _("Privacy"),
        "confirm": _("Confirm"),
        "decline": _("No thanks"),
        "withdraw": _("Withdraw"),
        "sending": _("Sending…"),
        "unsent": _("Not sent yet"),
        "stay": _("Not sent yet. Keep this page open."),
        "lost": _("Not sent, because the page was closed. Please send it again."),
        "notKept": _("For your safety, the numbers were not saved. Please type them again."),
        "reachedTeam": _("Delivered to the team"),
        "working": _("Working on it"),
        "typing": _("The team is typing"),
        "loading": _("Loading the conversation"),
        "unread": _("Unread messages: %(count)s"),
        "newMessages": _("New messages"),
        # Other conversations
        "conversation": _("Conversation"),
        "conversations": _("Your conversations"),
        "earlier": _("Pick up where you left off"),
        "newConversation": _("Start a new conversation"),
        "meanwhile": _("Ask something else meanwhile"),
        # Waiting
        "waiting": _("You're in the queue"),
        "next": _("You're next in the queue"),
        "position": _("You're number %(position)s in the queue"),
        # Forms
        "email": _("E-mail address"),
        "contact": _("Your e-mail address, in case you leave"),
        "proceed": _("Continue"),
        "save": _("Save"),
        "code": _("%(length)s-digit code"),
        "verify": _("Verify"),
        "newCode": _("Send a new code"),
        "useAddress": _("Use this address"),
        "address": {
            "line1": _("Street address"),
            "line2": _("Apartment or floor (optional)"),
            "city": _("City"),
            "region": _("State or region"),
            "postcode": _("Postcode"),
            "country": _("Country"),
        },
        "locked": _("This conversation is hidden"),
        "unlock": _("To see it, sign in to the shop again or use a code that we e-mail you."),
        "unlockByCode": _("To see it, use a code that we e-mail you."),
        "mailCode": _("E-mail me a code"),
        "rate": _("How did we do?"),
        "stars": _("%(score)s out of 5"),
        "comment": _("Anything to add? (optional)"),
        "submitRating": _("Submit rating"),
        "rated": _("Thank you for your rating."),
        "attach": _("Attach a photo"),
        "photo": _("Photo"),
        # Errors
        "noPhoto": _("The photo can't be shown."),
        "photoType": str(photos.WRONG_TYPE),
        "photoSize": str(photos.TOO_LARGE),
        "tooLong": _("A message can have up to %(limit)s characters. Please shorten it."),
        "offline": _("No connection. We'll keep trying, and send what you write once it's back."),
        "unreachable": _("We couldn't be reached. Check your connection and try again."),
        "failed": _("Something went wrong on our side. Please try again."),
        "moved": _("That conversation is no longer open in this browser. You can start a new one."),
        "controls": {
            Control.AGENT: _("AI assistant"),
            Control.WAITING: _("Waiting for the team"),
            Control.STAFF: _("Support team"),
            Control.CLOSED: pgettext("conversation", "Resolved"),
        },
        "states": dict(Status.choices)
        | dict.fromkeys([Status.CONFIRMED, Status.APPROVED], Status.RUNNING.label)
        | {
            Status.UNKNOWN: _("Our team is checking this"),
            Status.REQUESTED: _("Requested from our team"),
            Status.FAILED: _("Didn't go through"),
        },
    }
