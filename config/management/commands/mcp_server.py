from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

import uvicorn
from django.db import connection

from audit.management.base import MigratingCommand
from config import runtime
from escalations.staff.mcp_auth import require_shop_token
from orders.stores.mcp.server import PATH, build_app


class Command(MigratingCommand):
    help = "Serves the built-in store over MCP, to callers with a shop token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8001)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listener, _public_url = runtime.listen(host, port)
        connection.close()
        config = uvicorn.Config(
            require_shop_token(build_app()),
            log_config=None,
            access_log=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        address = f"[{host}]" if ":" in host else host
        url = f"http://{address}:{listener.getsockname()[1]}{PATH}"
        print(f"The built-in store is served over MCP at {url}", flush=True)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
