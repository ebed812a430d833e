"""How Stripe's SDK reaches Stripe."""

from collections.abc import Mapping
from typing import Any

import stripe

from orders.deadlines import finish


class Transport(stripe.HTTPXClient):
    """Gives each request `seconds` in all."""

    def __init__(self, seconds: float) -> None:
        super().__init__(timeout=None)
        self.seconds = seconds

    def request(  # type: ignore[override]  # as HTTPXClient's own, which differs from its base
        self, method: str, url: str, headers: Mapping[str, str], post_data: Any = None
    ) -> tuple[bytes, int, Mapping[str, str]]:
        try:
            return finish(self.request_async(method, url, headers, post_data), self.seconds)
        except TimeoutError as error:
            raise stripe.APIConnectionError(str(error)) from error  # type: ignore[no-untyped-call]
