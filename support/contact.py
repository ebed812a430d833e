"""Where staff can reach a guest. It proves nothing, but a link to the transcript is sent there."""

import re

from django.utils.translation import gettext as _

from audit.trail import SYSTEM
from support.conversations import add_message, customer_of, note
from support.models import Conversation

EMAIL = re.compile(r"[A-Za-z0-9._%+'-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,4}")
# An address that is only mentioned, such as that of a gift's recipient, is someone else's.
THEIR_OWN = re.compile(
    r"(?:^it(?:['’]?s| is)|my (?:e-?mail|mail|address)(?: address)?(?: is|:)"
    r"|(?:reach|contact|e-?mail|write to) me (?:at|on)"
    rf"|我的(?:电子)?邮箱(?:地址)?[是为:：]{{0,2}})\s*(?P<address>{EMAIL.pattern})",
    re.I,
)
DENIED = re.compile(r"(?:\bnot|\bnever|\bdont|n['’]t|不要|别)[^.,;!?，。]{0,20}$", re.I)


def own_address_in(text: str, *, has_one: bool) -> str | None:
    """An address by itself may answer some other question, so it replaces none."""
    if alone := EMAIL.fullmatch(text.strip().rstrip(".。")):
        return None if has_one else alone[0]
    said = THEIR_OWN.search(text)
    return said["address"] if said and not DENIED.search(text[: said.start()]) else None


def keep_address(conversation: Conversation, email: str) -> None:
    """The conversation must be locked. They are told, so that they can correct it."""
    conversation.context.email = email = email[:254]
    conversation.context.save(update_fields=["email"])
    note("contact.left", conversation, customer_of(conversation), personal={"text": email})
    text = _("Thanks. If you've left when we answer, we'll write to %(email)s.")
    add_message(conversation, SYSTEM, text % {"email": email})
