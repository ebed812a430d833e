"""What a failed request to Claude says about itself."""

import re
from dataclasses import dataclass

from django.conf import settings

REQUEST_FAULTS = (400, 413, 422)
PASSING = (408, 409, 429)  # and every status from 500
MAX_WORDS = 300  # characters


@dataclass(frozen=True)
class Failure:
    message: str
    status: int | None = None
    request_id: str | None = None
    retry_after: float | None = None
    may_pass: bool = False  # a second try could work
    timed_out: bool = False

    @classmethod
    def from_error(cls, error: Exception) -> "Failure":
        from anthropic import APIConnectionError, APIStatusError

        if isinstance(error, TimeoutError):
            return cls(str(error), timed_out=True)
        if not isinstance(error, APIStatusError):  # its words could quote the request
            name = type(error.__cause__ or error).__name__
            return cls(name, may_pass=isinstance(error, APIConnectionError))
        match error.body:
            case {"error": {"type": kind, "message": message}}:
                said = f"{kind}: {message}"
            case _:
                said = error.message
        told = error.response.headers.get("retry-after", "")
        return cls(
            _one_line(said),
            error.status_code,
            _one_line(error.request_id or "") or None,
            float(told) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", told) else None,
            may_pass=error.status_code in PASSING or error.status_code >= 500,
        )

    @property
    def is_about_the_request(self) -> bool:
        """If so, it is no reason to stop sending others."""
        return self.status in REQUEST_FAULTS

    def __str__(self) -> str:
        status = f"HTTP {self.status}" if self.status else None
        request = self.request_id and f"request {self.request_id}"
        return ", ".join(filter(None, [status, self.message, request]))


def _one_line(text: str) -> str:
    """A proxy's error page can be long, and can repeat the key."""
    text = text.replace(settings.ANTHROPIC_API_KEY, "[key]")[:MAX_WORDS]
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
