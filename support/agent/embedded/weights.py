"""Trains the classifiers on first use, and keeps them until what they were made from changes."""

import hashlib
import inspect
from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from orders.search.encoder import Encoder
from support.agent.embedded.classifier import Classifier, plain

HERE = Path(__file__).parent
EXAMPLES = HERE / "examples"
CODE = [HERE / name for name in ("classifier.py", "training.py", "weights.py")]
CODE.append(Path(inspect.getfile(Encoder)))


def read_examples(folder: Path) -> list[tuple[str, str]]:
    """Each line of each `<label>.txt`, with its label."""
    return [
        (text, file.stem)
        for file in sorted(folder.glob("*.txt"))
        for text in dict.fromkeys(map(plain, file.read_text(encoding="utf-8").splitlines()))
        if text.strip()
    ]


def load_classifier(folder: Path, encoder: Encoder, cache_dir: Path) -> Classifier:
    digest = hashlib.sha256()
    for file in [*sorted(folder.glob("*.txt")), *encoder.files, *CODE]:
        digest.update(file.name.encode() + file.read_bytes())
    path = cache_dir / f"reader-{digest.hexdigest()[:20]}.npz"
    if cached := _load(path):
        return cached
    cache_dir.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_dir / "reader.lock"):
        # Another process may have trained while this one waited.
        return _load(path) or _train(folder, encoder, path)


def _load(path: Path) -> Classifier | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return Classifier(**arrays)
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        return None


def _train(folder: Path, encoder: Encoder, path: Path) -> Classifier:
    # Importing scikit-learn and SciPy takes longer than a whole warm start.
    from support.agent.embedded.training import fit

    examples = read_examples(folder)
    texts = [text for text, _ in examples]
    classifier, _ = fit(texts, [label for _, label in examples], encoder.encode(texts))
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, **{each.name: getattr(classifier, each.name) for each in fields(classifier)})
    partial.replace(path)
    return classifier
