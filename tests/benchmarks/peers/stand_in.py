"""A scripted Messages API on loopback, in a process of its own so that its CPU is not counted.

It keeps no state but its counts, which `GET /` reads and resets. It answers Counterhand only from
what the request carries, so a starved prompt is an error. It says nothing about a real model.
"""

import json
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen
from uuid import uuid4

from tests.benchmarks.peers.journeys import ASKS, PERSON, SCRIPT

ORDER = re.compile(r"\d*(A100\d)")  # each of Counterhand's customers has a prefix of their own


@contextmanager
def stand_in(delay=0.0):
    """Yields its address. `delay` is the seconds that each answer takes."""
    command = [sys.executable, "-m", __name__, str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def take_counts(url):
    with urlopen(url) as response:
        return Counter(json.load(response))


def next_block(request):
    if "format" in request.get("output_config", {}):  # the check on a draft
        return {"type": "text", "text": json.dumps({"problem": "", "passes": True})}
    if "tools" not in request:
        return {"type": "text", "text": "A brief for staff."}
    is_ours = any(tool["name"] == "reply" for tool in request["tools"])
    return _answer(request["messages"]) if is_ours else _act(request["messages"])


def _answer(messages):
    """Play Counterhand's model. Being told that a call or a draft went wrong is an error."""
    shown = [block["text"] for block in messages[0]["content"]]
    screen = json.loads(shown[0]) | json.loads(shown[1])
    message = screen["new_messages"][-1]
    if message == PERSON:
        return _call("escalate_to_human", {"reason": "human"})
    step = SCRIPT[ORDER.sub(r"\1", message)]
    if step.rests_on not in "".join(shown) and step.look_up and len(messages) == 1:
        return _call(*step.look_up)
    results = [block["content"] for each in messages[2::2] for block in each["content"]]
    if len(results) > bool(step.look_up) or step.rests_on not in "".join(shown + results):
        raise LookupError(f"{message} led to {results}")
    if named := ORDER.search(message):
        screen["order"] = {order["number"]: order for order in screen["orders"]}[named[0]]
    name, values = step.ours
    filled = {key: v.format_map(screen) for key, v in values.items() if isinstance(v, str)}
    return _call(name, values | filled)


def _act(messages):
    """A peer's place in the script travels in the id of its last call."""
    content = [message for message in messages if message["role"] == "user"][-1]["content"]
    last = {"type": "text", "text": content} if isinstance(content, str) else content[-1]
    if last["type"] == "tool_result":
        ask, done = map(int, last["tool_use_id"].split("_")[1:3])
    else:
        ask, done = ASKS.index(last["text"]), 0
    step = SCRIPT[ASKS[ask]]
    if done == len(step.calls):
        return {"type": "text", "text": step.text}
    return _call(*step.calls[done], place=f"{ask:02}_{done + 1}")


def _call(name, arguments, place="00_0"):
    call_id = f"toolu_{place}_{uuid4().hex[:19]}"
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    counts, counting = Counter(), threading.Lock()

    def do_GET(self):
        with self.counting:
            self._reply(200, self.counts)
            self.counts.clear()

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(raw)
        try:
            block = next_block(request)
        except (ValueError, LookupError) as problem:
            self._count(errors=1)
            error = {"type": "invalid_request_error", "message": f"off the script: {problem!r}"}
            self._reply(400, {"type": "error", "error": error})
            return
        self._count(model_calls=1, request_bytes=len(raw))
        time.sleep(self.server.delay)
        message = {
            "id": f"msg_{uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": len(raw) // 4, "output_tokens": len(json.dumps(block)) // 4},
        }
        self._reply(200, message)

    def _count(self, **more):
        with self.counting:
            self.counts.update(more)

    def _reply(self, status, body):
        data = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 1024
    delay = 0.0


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    server.delay = float(sys.argv[1])
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
