"""Reads the keys that the settings hold. A restore reads them again, from its backup."""

import json
from collections.abc import Callable
from pathlib import Path

from config import environment as env


def signing_secrets(stored: Callable[[str], str]) -> tuple[str, list[str]]:
    """The secret key, and the audit trail's secrets. `stored` gives a generated secret by name."""
    secret = env.text("COUNTERHAND_SECRET_KEY") or stored("secret-key")
    return secret, env.items("COUNTERHAND_AUDIT_KEYS") or [secret]


def read_hash_keys(path: Path) -> dict[str, str]:
    """Empty until `audit.privacy.hash_keys` has written them."""
    try:
        keys = dict(json.loads(path.read_bytes()))
        return {purpose: bytes.fromhex(key).hex() for purpose, key in keys.items()}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise SystemExit(
            f"{path} cannot be read. Without it, an import would bring back erased guests. "
            "Put back a copy of it, or restore a backup into a new data folder."
        ) from error
