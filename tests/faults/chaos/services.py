"""A PostgreSQL and a Redis that belong to one run, on free loopback ports, so that it can crash them."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import psycopg
import redis

from tests.servers import free_port, wait_for


def find_program(name):
    # Debian keeps PostgreSQL's server programs off the path.
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := shutil.which(name) or (debian and debian[-1]):
        return found
    raise SystemExit(f"{name} is not installed. To do without it, pass --mode embedded.")


class Service:
    crash_signal = signal.SIGKILL
    user = None

    def __init__(self, folder):
        self.folder, self.port = folder / type(self).__name__.lower(), free_port()
        self.folder.mkdir()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()

    def start(self):
        with self.folder.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=log, stderr=log
            )
        try:
            wait_for(self.answers, 120)
        except BaseException:
            self.crash()
            raise

    def crash(self):
        self.process.send_signal(self.crash_signal)
        self.process.wait()


class Redis(Service):
    """It saves nothing, so a crash loses every wake-up that was queued."""

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        return [find_program("redis-server"), *options]

    def answers(self):
        try:
            with redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class PostgreSQL(Service):
    crash_signal = signal.SIGQUIT  # no checkpoint: the next start recovers from the log
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self):
        if self.user:
            self.folder.parent.chmod(0o711)
            shutil.chown(self.folder, self.user)
        options = [
            "--username=chaos",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        ]
        subprocess.run(
            [find_program("initdb"), *options, self.folder],
            cwd=self.folder,
            user=self.user,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return super().__enter__()

    @property
    def url(self):
        return f"postgres://chaos@127.0.0.1:{self.port}/postgres"

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [find_program("postgres"), "-D", self.folder, *options]

    def answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True
