"""Starts the web server and the Celery worker, apart or in one process."""

import gc
import signal
import socket
import threading
from contextlib import suppress
from typing import Any

import uvicorn
from celery.signals import task_prerun
from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from config.celery import app, start_periodic_jobs
from config.database.sqlite3.base import keep_connections
from config.operations import heartbeat, shutdown
from config.operations.watchdog import start_watchdog
from support.startup import load_readers

MAX_FRAME = 64 * 1024


def build_worker() -> Any:
    """Also starts the clock for the periodic jobs, which are safe to run on every worker."""
    load_readers()
    _collect_seldom()
    start_periodic_jobs()
    task_prerun.connect(heartbeat.beat)
    return app.WorkController(
        ready_callback=heartbeat.beat,
        pool_cls="threads",
        concurrency=settings.MODEL_SEATS + settings.WORKER_THREADS,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Returns the socket, and the address that the server can be reached at."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}. Try --port.") from error
    settings.PUBLIC_URL = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
    return listener, settings.PUBLIC_URL


def serve(listener: socket.socket, banner: str) -> None:
    keep_connections()
    worker = None
    if not settings.REDIS_URL:
        worker = threading.Thread(target=build_worker().start, name="worker", daemon=True)
        worker.start()
    start_watchdog()
    connection.close()
    config = uvicorn.Config(
        "config.asgi:application",
        lifespan="off",
        log_config=None,
        access_log=False,
        ws_max_size=MAX_FRAME,
        forwarded_allow_ips=settings.TRUSTED_PROXIES,
        timeout_graceful_shutdown=5,
    )
    config.load()
    _collect_seldom()
    # Having stopped, uvicorn raises the signal again, which must not count as being killed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(banner, flush=True)
        shutdown.Server(config, worker).run([listener])


def _collect_seldom() -> None:
    """A full collection pauses every request: half a second, with 2,000 sockets open."""
    gc.freeze()  # what has been loaded stays
    gc.set_threshold(10_000, 10, 50)
