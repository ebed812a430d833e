"""Turns an imported file's bytes into text."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from django.utils.translation import gettext as _
from webencodings import iter_decode

from orders.errors import BadImport


def read_text(file: BinaryIO) -> Iterator[str]:
    """In pieces. It is UTF-8, unless a byte-order mark says otherwise."""
    line, blank = 1, True
    try:
        for piece in iter_decode(iter(partial(file.read, 64 * 1024), b""), "utf-8", "strict")[0]:
            yield piece
            line, blank = line + piece.count("\n"), blank and not piece.strip()
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding)
        line += before.count("\n")
        words = before.rpartition("\n")[2][-30:]
        message = _(
            "Line %(line)s is not UTF-8 text, after %(words)s. "
            'Save the file as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
        )
        raise BadImport(message % {"line": line, "words": repr(words)}) from error
    if blank:
        raise BadImport(_("The file is empty. Export or download it again."))
