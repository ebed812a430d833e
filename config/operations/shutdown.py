"""Stopping lets the turns under way finish. What has not begun stays in the database for later."""

import asyncio
import logging
import os
import signal
import socket
import threading
from typing import Any

import uvicorn
from celery.exceptions import WorkerShutdown

from config import broker
from config.operations import heartbeat
from support.agent.seats import seats

log = logging.getLogger(__name__)

GRACE = 25  # seconds, within the 30 that Kubernetes gives


def stop_worker_on_signals() -> None:
    """For a worker on the main thread. Its `start` returns when its tasks have ended."""
    stopping = False

    def stop(*_: Any) -> None:
        nonlocal stopping
        if not stopping:  # a second signal must not break the wait for those tasks
            stopping = True
            _begin_stopping()
            raise WorkerShutdown(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)


class Server(uvicorn.Server):
    """Stops its own worker first, so that the last replies still reach the open sockets."""

    def __init__(self, config: uvicorn.Config, worker: threading.Thread | None) -> None:
        super().__init__(config)
        self.worker = worker

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        broker.stop_consumer()
        _begin_stopping()
        while self.worker and self.worker.is_alive() and not self.force_exit:
            await asyncio.sleep(0.05)
        if self.worker:
            heartbeat.end()
            if self.server_state.connections:
                await asyncio.sleep(0.5)  # a nudged socket has yet to read that reply, and send it
        await super().shutdown(sockets)


def _begin_stopping() -> None:
    log.info("Stopping, once the work under way has finished")
    seats.empty_line()
    _limit_the_wait()


def _limit_the_wait() -> None:
    def give_up() -> None:
        log.warning("Stopping with work under way. It is picked up again, as after a crash.")
        os._exit(1)

    timer = threading.Timer(GRACE, give_up)
    timer.daemon = True
    timer.start()
