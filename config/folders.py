"""The data folder, and the secrets that are generated in it."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path


def data_dir() -> Path:
    given = os.environ.get("COUNTERHAND_DATA_DIR")
    folder = Path(given).expanduser().resolve() if given else user_data_path("counterhand")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"Cannot use {folder} as the data folder: {error.strerror}.") from error
    return folder


def stored_secret(name: str, size: int = 48) -> str:
    path = data_dir() / name
    if not path.exists():
        with NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(size))
            draft.flush()
            # A link never overwrites, so processes that start together agree on one secret.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
