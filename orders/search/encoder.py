"""Sentences as unit vectors, from a small ONNX model."""

import os
import threading
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orders.search.download import download

Floats = NDArray[np.float32]

MAX_TOKENS = 256
BATCH_TOKENS = 512
# A branch can move, and the reader's and the search's cut-offs were set on these very weights.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}

_loading = threading.Lock()


class Encoder:
    """`name` is a Hugging Face `repository[@revision]`, or a folder like one. Safe across threads."""

    def __init__(self, name: str) -> None:
        self.files = (
            find_file(name, "onnx/model_quantized.onnx"),
            find_file(name, "tokenizer.json"),
        )
        self._model = open_model(str(self.files[0]))
        self._inputs = [given.name for given in self._model.get_inputs()]
        self._tokenizer = open_tokenizer(self.files[1], MAX_TOKENS)
        self.width: int = self._run([self._tokenize("")]).shape[1]

    def encode(self, texts: list[str]) -> Floats:
        tokens = [self._tokenize(text) for text in texts]
        # Texts of one length share a batch, so no time is spent on padding.
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors = np.empty((len(texts), self.width), np.float32)
        for length, rows in by_length.items():
            size = BATCH_TOKENS // length
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                vectors[batch] = self._run([tokens[row] for row in batch])
        return vectors

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    def _tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(well_formed(text)).ids)

    def _run(self, batch: list[list[int]]) -> Floats:
        ids = np.array(batch, np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        pooled = self._model.run(None, {name: feed[name] for name in self._inputs})[0].mean(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


def shared_encoder(name: str) -> Encoder:
    """One for the whole process: the reader and the search both use it."""
    with _loading:
        return _load(name)


@cache
def _load(name: str) -> Encoder:
    return Encoder(name)


def open_model(model: str | bytes) -> Any:
    """Takes an ONNX file's path or content, and runs it on one thread."""
    # The runtime reports its use to Microsoft unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # slow to import, and most commands never encode

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def open_tokenizer(file: Path, max_tokens: int) -> Any:
    from tokenizers import Tokenizer  # slow to import

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, which a tokenizer refuses."""
    return text.encode(errors="replace").decode()


def find_file(name: str, file: str) -> Path:
    """Return the path of a model's file, which is downloaded the first time."""
    if Path(name).is_dir():
        return Path(name, file)
    # Slow to import, and a folder does not need it.
    from huggingface_hub import try_to_load_from_cache

    repository, _, given = name.partition("@")
    revision = given or REVISIONS.get(repository)
    cached = try_to_load_from_cache(repository, file, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    return Path(download(repo_id=repository, filename=file, revision=revision))
