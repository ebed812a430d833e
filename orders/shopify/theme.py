"""Sign-in from a Shopify theme: the Liquid that signs an identity, and the check of one.

Staff and apps can read a theme. So it gets a key of its own, whose identities are short-lived and
never count as fresh proof.
"""

import hmac
import time
from pathlib import Path
from typing import Any

import jwt
from django.conf import settings
from jwt.utils import base64url_encode

SECONDS = 3600
CLOCK_SKEW = 300
HEADER = base64url_encode(b'{"alg":"HS256","kid":"shopify-theme"}').decode()


def write_snippet(script_url: str) -> str:
    snippet = Path(__file__).with_name("snippet.liquid").read_text()
    blanks = {"SECONDS": str(SECONDS), "HEADER": HEADER, "SCRIPT": script_url, "KEY": _key()}
    for name, value in blanks.items():
        snippet = snippet.replace(f"__{name}__", value)
    return snippet


def is_from_theme(token: str) -> bool:
    return bool(settings.SHOPIFY_SHOP) and token.startswith(f"{HEADER}.")


def read_claims(token: str) -> dict[str, Any]:
    """It is a JWT but for its signature, which Liquid can only write in hex. Raises as PyJWT does."""
    signed, _dot, signature = token.rpartition(".")
    proper = f"{signed}.{base64url_encode(bytes.fromhex(signature)).decode()}"
    claims = jwt.decode(
        proper, jwt.Key.load(_key(), "HS256"), ["HS256"], {"require": ["sub", "exp"]}
    )
    if claims["exp"] > time.time() + SECONDS + CLOCK_SKEW:
        raise jwt.InvalidTokenError("it lasts longer than a theme's may")
    return {"sub": claims["sub"], "exp": claims["exp"]}


def _key() -> str:
    purpose = f"shopify-theme:{settings.SHOPIFY_SHOP}".encode()
    return hmac.digest(settings.IDENTITY_SECRET.encode(), purpose, "sha256").hex()
