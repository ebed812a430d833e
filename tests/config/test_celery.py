import socket
import time
from contextlib import suppress
from threading import Thread

import pytest
from kombu.exceptions import OperationalError

from config.celery import app


@pytest.mark.parametrize("redis", ["down", "silent"])
def test_waking_a_worker_does_not_wait_long_for_redis(redis):
    ended = []

    def wake():
        with suppress(OperationalError), app.connection_for_write(url, transport="redis") as broker:
            app.amqp.Producer(broker, auto_declare=False).publish("wake up", retry=False)
        ended.append(time.monotonic())

    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if redis == "silent":
            port.listen()
        url, began = f"redis://127.0.0.1:{port.getsockname()[1]}/0", time.monotonic()
        waking = Thread(target=wake, daemon=True)
        waking.start()
        waking.join(6)
        assert [at - began < 6 for at in ended] == [True]
