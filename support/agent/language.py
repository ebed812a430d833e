"""Which of the product's languages a message is in, if that is plain to see."""

import re

from django.utils import translation

from support.models import Conversation

HAN = re.compile(r"[\u4e00-\u9fff]")
KANA = re.compile(r"[\u3040-\u30ff]")
ENGLISH = re.compile(
    r"\b(i|im|me|my|the|is|was|has|not|to|you|u|it|a|please|pls|thanks|what|where|wheres|when|how"
    r"|can|do|want|need|came|arrived|broken|order|refund|return|cancel|exchange|track|help)\b",
    re.I,
)


def language_of(text: str) -> str | None:
    """None for a number or a product's name, which should not switch a conversation's language."""
    han, english = len(HAN.findall(text)), len(ENGLISH.findall(text))
    if han > 2 * english and not KANA.search(text):
        return "zh-hans"
    return "en" if english and len(text.split()) > 2 else None


def speak(conversation: Conversation, language: str) -> None:
    """Switch the rest of the turn to this language. It is stored when the turn commits."""
    conversation.language = language
    translation.activate(language)
