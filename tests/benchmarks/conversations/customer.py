"""The model that plays the customer: what it is shown, and what its moves do."""

from pathlib import Path
from uuid import uuid4

from django.conf import settings

from orders.errors import Refusal
from orders.records import Address
from support.channels.chat.serializers import MessageSerializer
from support.channels.chat.widget.strings import list_strings
from support.conversations import customer
from support.conversations.transcript import read_transcript
from support.models import Author

SYSTEM = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")


def _tool(name, description, *required, optional=()):
    fields = {field: {"type": "string"} for field in [*required, *optional]}
    schema = {"type": "object", "properties": fields, "required": list(required)}
    schema["additionalProperties"] = False
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    _tool("press", "Press a button that is on the screen now, by its exact label.", "label"),
    _tool(
        "fill_address",
        "Send the address form, if it is on the screen now.",
        *("line1", "city"),
        optional=("line2", "region", "postcode", "country"),
    ),
    _tool("end", "Leave the chat, and say in a few words why.", "why"),
]


class Screen:
    """What the widget offers below the last message."""

    def __init__(self, conversation):
        self.conversation, self.words = conversation, list_strings()
        transcript = read_transcript(conversation)
        self.card, offer = transcript.proposal, _latest_offer(transcript)
        self.form = offer.get("form")
        self.chips = [*offer.get("options", []), *offer.get("choices", [])]
        if not any(message.author == Author.CUSTOMER for message in transcript.messages):
            self.chips = [str(label) for label in self.words["starters"]]

    @property
    def buttons(self):
        deciding = [self.words["confirm"], self.words["decline"]] if self.card else []
        return [*deciding, *self.chips, self.words["person"]]

    def press(self, label):
        here = {"conversation_id": self.conversation.id}
        if label not in self.buttons:
            raise Refusal("NO_BUTTON", "There is no such button on the screen.")
        if self.card and label == self.words["confirm"]:
            customer.confirm_action(**here, action_id=self.card.id)
        elif self.card and label == self.words["decline"]:
            customer.decline_action(**here, action_id=self.card.id)
        elif label in self.chips:
            self.type(label)
        else:
            customer.ask_for_person(**here)

    def fill_address(self, **fields):
        if self.form != "address":
            raise Refusal("NO_FORM", "There is no address form on the screen.")
        self.type(str(Address.model_construct(**fields)), address=fields)

    def type(self, text, **more):
        fields = {"client_id": uuid4(), "text": text, "seen": self.conversation.last_seq}
        message = MessageSerializer(data=fields | more)
        if not message.is_valid():
            raise Refusal("INVALID", " ".join(map(str, *message.errors.values())))
        customer.post_message(conversation_id=self.conversation.id, **message.validated_data)


def _latest_offer(transcript):
    """As `latestOffer` in the widget's prompts.js."""
    for message in reversed(transcript.messages):
        cards = [card["action"] for card in message.extra.get("cards", []) if card.get("action")]
        live = transcript.proposal and str(transcript.proposal.id)
        if message.author == Author.CUSTOMER or any(card != live for card in cards):
            break
        if message.extra.keys() & {"options", "choices", "form"}:
            return message.extra
    return {}


def build_request(scenario, chat, screen):
    who = "You are signed in to the shop." if scenario.customer else "You are not signed in."
    parts = [
        f"<scenario>\n{scenario.scenario}\n\n{who}\n</scenario>",
        "<chat>\n" + "\n\n".join([f"Assistant: {screen.words['greeting']}", *chat]) + "\n</chat>",
        "Buttons: " + " ".join(f"[{label}]" for label in screen.buttons),
    ]
    if screen.form:
        how = "call fill_address" if screen.form == "address" else "type it"
        parts.append(f"A form asks for your {screen.form}. To fill it in, {how}.")
    return {
        "model": settings.MODEL,
        "max_tokens": 4096,
        "system": SYSTEM,
        "tools": TOOLS,
        "tool_choice": {"type": "auto", "disable_parallel_tool_use": True},
        "messages": [{"role": "user", "content": "\n\n".join(parts)}],
    }
