"""Django's SMTP backend, with `EMAIL_TIMEOUT` as the time for a whole mail and not for each read."""

import smtplib
import time
from collections.abc import Coroutine
from contextlib import suppress
from ssl import SSLContext
from typing import Any

import aiosmtplib
from django.core.mail.backends import smtp

from orders.deadlines import call_soon, finish


class Connection:
    """The part of `smtplib.SMTP` that Django uses. With a `context` it speaks TLS from the start."""

    def __init__(
        self,
        host: str,
        port: int,
        *,
        local_hostname: str,
        timeout: float,
        context: SSLContext | None = None,
    ) -> None:
        self._give_up_at = time.monotonic() + timeout
        self._smtp = aiosmtplib.SMTP(
            hostname=host,
            port=port,
            local_hostname=local_hostname,
            timeout=None,
            use_tls=context is not None,
            tls_context=context,
            start_tls=False,
        )
        self._do(self._smtp.connect())

    def starttls(self, *, context: SSLContext) -> None:
        self._do(self._smtp.starttls(tls_context=context))

    def login(self, user: str, password: str) -> None:
        self._do(self._smtp.login(user, password))

    def sendmail(self, sender: str, recipients: list[str], message: bytes) -> None:
        self._do(self._smtp.sendmail(sender, recipients, message))

    def quit(self) -> None:
        """Never fails: a mail that the server has taken must not be sent again for a slow goodbye."""
        with suppress(OSError):
            self._do(self._smtp.quit())

    def close(self) -> None:
        call_soon(self._smtp.close)

    def _do(self, step: Coroutine[Any, Any, object]) -> None:
        try:
            finish(step, self._give_up_at - time.monotonic())
        except (OSError, aiosmtplib.SMTPException) as error:
            self.close()
            if isinstance(error, OSError):
                raise
            raise smtplib.SMTPException(str(error)) from error


class EmailBackend(smtp.EmailBackend):
    connection_class: Any = Connection
