"""Scores how well a text answers a question, with a model that reads the two together."""

import logging
import threading
import time
from functools import cache

import numpy as np
from django.conf import settings

from orders.search.encoder import find_file, open_model, open_tokenizer, well_formed

logger = logging.getLogger(__name__)

MAX_TOKENS = 160
PATIENCE = 10  # seconds from the start of loading, after which nobody waits for it
RETRY = 300  # seconds


class Reranker:
    """`name` is a Hugging Face `repository[@revision]`, or a folder like one. Safe across threads."""

    def __init__(self, name: str) -> None:
        from orders.search.bert import build_model  # slow to import

        files = [find_file(name, file) for file in ("config.json", "model.safetensors")]
        self._tokenizer = open_tokenizer(find_file(name, "tokenizer.json"), MAX_TOKENS)
        self._model = open_model(build_model(*files))

    def score(self, question: str, text: str) -> float:
        """A logit: from about -11 for an unrelated text to 10 for a plain answer."""
        pair = self._tokenizer.encode(well_formed(question), well_formed(text))
        feed = {"input_ids": [pair.ids], "token_type_ids": [pair.type_ids]}
        arrays = {name: np.array(ids, np.int64) for name, ids in feed.items()}
        return float(self._model.run(None, arrays)[0].item())


class Loader:
    """Loads a reranker in the background, so that neither a start nor a turn waits for a download."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._reranker: Reranker | None = None
        self._thread: threading.Thread | None = None
        self._started = 0.0
        self._lock = threading.Lock()

    def start(self) -> threading.Thread:
        with self._lock:
            failed = self._thread and not self._thread.is_alive() and not self._reranker
            if not self._thread or (failed and time.monotonic() > self._started + RETRY):
                self._started = time.monotonic()
                self._thread = threading.Thread(target=self._load, name="reranker", daemon=True)
                self._thread.start()
            return self._thread

    def get(self) -> Reranker | None:
        """None while it is still downloading, or if it could not be loaded."""
        self.start().join(max(self._started + PATIENCE - time.monotonic(), 0))
        return self._reranker

    def _load(self) -> None:
        try:
            self._reranker = Reranker(self.name)
        except Exception as error:
            logger.warning(
                "The reranker %s could not be loaded (%s), so fewer questions are answered. "
                "Allow huggingface.co once, or set COUNTERHAND_RERANKER to a folder.",
                self.name,
                error,
            )


def reranker_loader() -> Loader:
    """One for the whole process."""
    return _loader(settings.RERANKER)


_loader = cache(Loader)
