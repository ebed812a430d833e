"""What the shop's side of a conversation can show: words, cards, buttons and forms."""

from typing import Any, Literal

from pydantic import BaseModel

from orders.prose import labelled
from orders.records import Address, WebAddress


class Link(BaseModel):
    label: str
    url: str


class Card(BaseModel):
    kind: Literal["order", "product", "confirm", "receipt", "details"]
    title: str
    badge: str = ""
    rows: list[tuple[str, str]] = []
    link: Link | None = None
    image: WebAddress = ""
    action: str | None = None  # on a confirm card

    def __str__(self) -> str:
        lines = [labelled(self.title, self.badge) if self.badge else self.title]
        lines += [labelled(label, value) if value else label for label, value in self.rows]
        if self.link:
            lines.append(labelled(self.link.label, self.link.url))
        return "\n".join(lines)


class AddressDraft(BaseModel):
    address: Address
    faults: list[str]  # the fields to mend


class Reply(BaseModel):
    lead: str = ""
    cards: list[Card] = []
    options: list[str] = []  # the answers to a question, which can be picked by position
    choices: list[str] = []  # further buttons. Pressing either kind sends its label as a message
    form: Literal["address", "email", "code"] | None = None
    draft: AddressDraft | None = None  # what the address form starts with
    digits: int | None = None  # of the code that has just been sent

    @property
    def text(self) -> str:
        """All the facts, for a client that draws no cards."""
        listed = "\n".join(f"{n}. {option}" for n, option in enumerate(self.options, 1))
        return "\n".join(filter(None, [self.lead, *map(str, self.cards), listed]))

    @property
    def extra(self) -> dict[str, Any]:
        extra = self.model_dump(mode="json", exclude_defaults=True)
        return {} if set(extra) <= {"lead"} else extra
