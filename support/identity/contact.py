"""Which e-mail addresses a visitor gave as their own, and where staff can reach a guest.

An address that is only mentioned, such as that of a gift's recipient, is someone else's. One that
was given proves nothing, and serves only the purpose that it was given for.
"""

import re

from django.utils.translation import gettext as _

from audit.models import Event
from audit.trail.events import SYSTEM, personal_part
from support.conversations.changes import add_message, customer_of, note
from support.conversations.replies import Reply
from support.models import Author, Conversation, Message

LEFT = "contact.left"

EMAIL = re.compile(r"[A-Za-z0-9._%+'-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,4}")
_ADDRESS = rf"(?P<address>(?>{EMAIL.pattern}))(?!['’]s\b|的)"
_MINE = r"\bmy (?:(?:own|new|right|correct|work|account) )?(?:e-?mail|mail|address)(?: address)?"
_FILLER = (
    r"(?:it['’]?s|it is|sure|yes|ok(?:ay)?|oh|oops|sorry|no|try|use|i meant?|please|thanks"
    r"|thank you|e-?mail|是|好的|谢谢)"
)
ALONE = re.compile(
    rf"\W{{0,3}}?(?:{_FILLER}\W{{0,3}}?){{0,4}}(?<![A-Za-z0-9._%+'-]){_ADDRESS}"
    rf"\W{{0,3}}(?:{_FILLER}\W{{0,3}})?",
    re.I,
)
# The words before an address that make it the writer's own, for each purpose.
_OWN = rf"{_MINE}(?: is|['’]s)?|\bi(?: am|['’]?m)|我的(?:电子)?邮箱(?:地址)?[是为]?"
TO_REACH_THEM = (
    rf"{_OWN}|\b(?:reach|contact|e-?mail|mail|answer|(?:write|reply|get back) to) me (?:at|on)"
    r"|\bi can be reached (?:at|on)"
)
TO_IDENTIFY_THEM = (
    rf"{_OWN}|\bi (?:ordered|registered|signed up)(?: it)? (?:with|under|using|as)"
    r"|\bmy (?:account|order) is under"
)
_TAKEN_BACK_BEFORE = re.compile(
    r"(?:\bnot|\bnever|\bdont|n['’]t|不要|别)[^.,;!?，。]{0,20}$"
    r"|(?:\b(?:he|she|they)(?: \w+)? (?:said|says|wrote)|[他她]说)[^.!?。]{0,60}$",
    re.I,
)
_TAKEN_BACK_AFTER = re.compile(
    r"\W{0,3}(?:(?:but|so|please) ){0,2}(?:don['’]?t|do not|never) (?:write|e-?mail|mail|send|use)",
    re.I,
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|「[^」]*」|^>.*', re.M)
SOMEONE_ELSE = re.compile(
    r"\b(?:he|him|his|she|hers?|their|gift|present|surprise|recipient|behalf|friend|neighbou?r"
    r"|colleague|boss|partner|ex|wife|husband|(?:grand)?(?:mother|father|son|daughter)|m[uo]m|dad"
    r"|sister|brother|aunt|uncle|cousin)\b|[他她]|朋友|礼物|送给|收件人",
    re.I,
)
# Relations cannot all be listed, so "my niece" and "Jo's landlord" are known by their form.
RELATION = re.compile(
    r"\b(?:my|our) (?!(?:\w+ )?(?:name|e-?mail|mail|address|phone|number|details|account|order)\b)"
    r"|\b(?!(?:it|that|here|there|what|where|name|e-?mail|address)['’])\w+['’]s\b",
    re.I,
)
_MEANT_FOR = re.compile(r"(?:\b(?:for|from|about|tell|ask)|给)\W*$", re.I)


def address_alone(text: str) -> str | None:
    """The address, if the text says nothing else. Whose it is depends on the question before."""
    alone = ALONE.fullmatch(text.strip())
    return alone["address"] if alone else None


def address_in_answer(text: str) -> str | None:
    """Its only address, if nothing makes that someone else's. For the answer to a request for one."""
    if len(EMAIL.findall(text)) != 1 or not (said := re.search(_ADDRESS, _QUOTED.sub(" ", text))):
        return address_alone(text)
    before, after = said.string[: said.start()], said.string[said.end() :]
    doubts = [pattern.search(f"{before} {after}") for pattern in (SOMEONE_ELSE, RELATION)]
    doubts += [_MEANT_FOR.search(before), _TAKEN_BACK_BEFORE.search(before)]
    return address_alone(text) if any(doubts) or _TAKEN_BACK_AFTER.match(after) else said["address"]


def own_addresses(text: str, purpose: str) -> list[str]:
    """Those that the writer calls their own. `purpose` is one of the patterns above."""
    text = _QUOTED.sub(" ", text) if EMAIL.search(text) else ""
    found = [
        *re.finditer(rf"(?:{purpose})[\s:：]{{0,3}}{_ADDRESS}", text, re.I),
        *re.finditer(rf"{_ADDRESS} is {_MINE}", text, re.I),
    ]
    return [
        said["address"]
        for said in sorted(found, key=re.Match.start)
        if not _TAKEN_BACK_BEFORE.search(text[: said.start()])
        and not _TAKEN_BACK_AFTER.match(text, said.end())
    ]


def take_address(conversation: Conversation, message: Message) -> None:
    """From what a guest wrote to staff. The conversation must be locked."""
    if own := own_addresses(message.text, TO_REACH_THEM):
        keep_address(conversation, own[-1])
    elif not conversation.context.email and address_in_answer(message.text):
        before = conversation.messages.filter(seq=message.seq - 1, author=Author.SYSTEM)
        if (alone := address_alone(message.text)) and before.filter(extra__form="email").exists():
            keep_address(conversation, alone)
        else:  # it may be someone else's, and its link would open the chat
            lead = _("If that address is your own, and we may write to it, please enter it again.")
            add_message(conversation, SYSTEM, Reply(lead=lead, form="email"))


def keep_address(conversation: Conversation, email: str) -> None:
    """The conversation must be locked. They are told, so that they can correct it."""
    conversation.context.email = email = email[:254]
    conversation.context.save(update_fields=["email"])
    note(LEFT, conversation, customer_of(conversation), personal={"text": email})
    told = _("Thanks. If you've left when we answer, we'll write to %(email)s.")
    add_message(conversation, SYSTEM, told % {"email": email})


def addresses_left(conversation: Conversation) -> list[str]:
    """Where the guest asked to be reached. The last one counts, and corrects those before.

    Read from the trail, because a stored `context.email` can be an address that was only mentioned.
    """
    events = Event.objects.filter(conversation=conversation.id, name=LEFT).order_by("pk")
    return [
        address
        for event in events.select_related("content")
        if (address := personal_part(event).get("text"))
    ]
