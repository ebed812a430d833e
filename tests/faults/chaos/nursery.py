"""Keeps `serve` and `worker` running, as a process supervisor would.

Starting costs seconds, so it migrates, imports and loads the reader once, and forks from there.
Each death goes to standard output, as the command's name and its exit code.
"""

import gc
import os
import random
import signal
import sys
import time
import traceback
from argparse import ArgumentParser
from functools import partial
from importlib import import_module
from select import select

import django
from django.conf import settings
from django.core.management import call_command, load_command_class

SLOW_IMPORTS = [
    "celery.concurrency.thread",
    "celery.worker.consumer",
    "config.asgi",
    "config.urls",
    "kombu.transport.redis",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
]


def fork(job):
    if pid := os.fork():
        return pid
    try:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        job()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def open_shop():
    from audit.trail.events import SYSTEM
    from support.policy.versions import change_policy

    call_command("import_data", str(settings.DATA_DIR / "store.json"))
    change_policy(actor=SYSTEM, mode="full", refund_per_day=1_000_000)


def warm_up():
    from config.celery import app
    from orders.payments.client import sdk
    from support.startup import load_readers

    load_readers()
    app.loader.import_default_modules()
    sdk().v1.refunds  # noqa: B018  the SDK imports a service when it is first named
    for module in SLOW_IMPORTS:
        import_module(module)
    gc.freeze()  # or each child's first collection would copy the whole heap


def supervise(names, port):
    from tests.faults.chaos import boundaries

    def start(name):
        handle = load_command_class("config", name).handle
        children[fork(partial(handle, host="127.0.0.1", port=port))] = name

    boundaries.install()
    children = {}
    try:
        for name in names:
            start(name)
        # Standard input ends when the run does, however it ends.
        while not select([sys.stdin], [], [], 0.05)[0]:
            if boundaries.claim(boundaries.AT_RANDOM):
                os.kill(random.choice(list(children)), signal.SIGKILL)
            pid, status = os.waitpid(-1, os.WNOHANG)
            if name := children.pop(pid, None):
                print(name, code := os.waitstatus_to_exitcode(status), flush=True)
                time.sleep(0 if code == -signal.SIGKILL else 1)
                start(name)
    finally:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


def main():
    parser = ArgumentParser()
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--port", type=int)
    parser.add_argument("--hurry", action="store_true", help="run each periodic job every second")
    options = parser.parse_args()
    django.setup()
    if options.hurry:
        settings.PERIODIC_JOBS = dict.fromkeys(settings.PERIODIC_JOBS, 1)
    # In a child, because a database connection must not be inherited.
    seeding = fork(open_shop)
    warm_up()
    if os.waitpid(seeding, 0)[1]:
        sys.exit("The shop could not be opened.")
    supervise(options.commands, options.port)


if __name__ == "__main__":
    main()
