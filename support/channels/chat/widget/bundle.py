"""Joins the widget's sources, style, settings and translations into one script."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import zopfli.gzip
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import translation
from rcssmin import cssmin
from rjsmin import jsmin

from support.channels.chat.widget import photos, resize
from support.channels.chat.widget.colours import declare_colours
from support.channels.chat.widget.strings import list_strings
from support.conversations.customer import MAX_MESSAGE_LENGTH
from support.models import WidgetSettings

SOURCE = Path(__file__).parent / "source"
# They share one scope, and each may use what those before it declare as soon as it loads.
SCRIPTS = [
    "page",
    "storage",
    "chat",
    "dom",
    "messages",
    "prompts",
    "history",
    "panel",
    "draft",
    "actions",
    "render",
    "main",
]


@dataclass(frozen=True)
class Bundle:
    plain: bytes
    gzipped: bytes
    etag: str


def current_bundle() -> Bundle:
    widget = WidgetSettings.load()
    languages = tuple(code for code, _name in settings.LANGUAGES)
    return _build(widget.name, widget.colour, widget.greeting, widget.privacy_url, languages)


@lru_cache(maxsize=1)
def _build(
    name: str, colour: str, greeting: str, privacy: str, languages: tuple[str, ...]
) -> Bundle:
    config = {
        "name": name,
        "greeting": greeting,
        "privacy": privacy,
        "maxLength": MAX_MESSAGE_LENGTH,
        "maxPhotoBytes": photos.MAX_BYTES,
        "photoTypes": [f"image/{kind.lower()}" for kind in resize.MAX_PIXELS],
        # All of them, because only the browser knows the language of the shop's page.
        "strings": {language: _translated(language) for language in languages},
    }
    colours = ".frame{{{light}}}.frame.dark{{{dark}}}".format_map(declare_colours(colour))
    css = cssmin(colours + _read("widget.css"))
    code = jsmin("\n".join(_read(f"{name}.js") for name in SCRIPTS))
    text = (
        '(() => {\n"use strict";\n'
        'if (window.Counterhand?.identify) return dispatchEvent(new Event("counterhand:script"));\n'
        f"const SETTINGS = {_literal(config)};\nconst CSS = {_literal(css)};\n{code}\n}})();\n"
    )
    plain = text.encode()
    gzipped = zopfli.gzip.compress(plain, numiterations=5)  # ordinary gzip, a little smaller
    return Bundle(plain, gzipped, f'W/"{hashlib.sha256(plain).hexdigest()[:20]}"')


def _translated(language: str) -> Any:
    with translation.override(language):
        return json.loads(_literal(list_strings()))  # lazy strings must be read in here


def _literal(value: Any) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, separators=(",", ":"))


def _read(name: str) -> str:
    return (SOURCE / name).read_text("utf-8")
