"""Loads what the agent needs before its first turn."""

from django.conf import settings
from django.core.management import CommandError

from orders.search.reranker import reranker_loader
from support.agent.claude.client import sdk
from support.agent.embedded.loading import embedded_reader


def load_readers() -> None:
    """Load the encoder and Claude's SDK now, so that the first customer does not wait for them."""
    try:
        embedded_reader()
    except Exception as error:
        raise CommandError(
            f"The encoder {settings.ENCODER} could not be loaded ({error}). The first start downloads "
            "it from huggingface.co; without a network, set COUNTERHAND_ENCODER to a folder."
        ) from error
    if settings.ANTHROPIC_API_KEY:
        sdk()
    else:
        reranker_loader().start()
