"""A stand-in for the Messages API on loopback. It rejects what the real API is documented to reject.

Queue its answers with `calls`, `verdict`, `says`, `text` or `fail`. A request that it did not expect,
and an answer that nobody asked for, both fail the test. It says nothing about how Claude itself behaves.

    claude.calls(task("cancel", order="1002"))  # a card says it all
    claude.calls(task("cancel", order="1002"), reply("Of course.")); claude.verdict()
    claude.says("We ship to Canada.")  # a reply, and the verdict that passes it
"""

import json
import re
from contextlib import suppress
from uuid import uuid4

from tests.loopback import Loopback, QuietHandler

MODELS = {"claude-sonnet-5-6", "claude-haiku-5-5"}
REQUIRED = {"model", "max_tokens", "messages"}
OPTIONAL = {
    "system",
    "tools",
    "tool_choice",
    "cache_control",
    "output_config",
    "thinking",
    "metadata",
}
FORCED_TOOL_CHOICE = {"claude-haiku-5-5"}
KEYWORDS = {
    *("$defs", "$ref", "anyOf", "const", "default", "description", "enum", "items"),
    *("additionalProperties", "properties", "required", "title", "type"),
}
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def task(workflow, /, **arguments):
    return f"task_{workflow}", arguments


def reply(text, **arguments):
    return "reply", {"text": text, **arguments}


def escalate(reason="human", **arguments):
    return "escalate_to_human", {"reason": reason, **arguments}


def screen_of(request):
    """Return what a request of the agent's loop showed Claude when the turn began."""
    records, now = (json.loads(block["text"]) for block in request["messages"][0]["content"])
    return records | now


def results_of(request):
    """Return the text of each tool result that a request ends with."""
    return [block["content"] for block in request["messages"][-1]["content"]]


class Rejected(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Rejected(message)


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def check_schema(schema, root):
    require(schema.keys() <= KEYWORDS, f"unsupported keywords in {schema}")
    defined = [f"#/$defs/{name}" for name in root.get("$defs", {})]
    require("$ref" not in schema or schema["$ref"] in defined, f"a dangling $ref in {schema}")
    for name in schema.get("properties", {}):
        require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name), f"bad property key: {name}")
    children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for child in [*children, *schema.get("anyOf", []), *filter(None, [schema.get("items")])]:
        check_schema(child, root)


def check_request(request, signed):
    require(REQUIRED <= request.keys() <= REQUIRED | OPTIONAL, f"wrong fields: {sorted(request)}")
    require(request["model"] in MODELS, f"no such model: {request['model']}")
    forced = request.get("tool_choice", {}).get("type") in ("any", "tool")
    require(not forced or request["model"] in FORCED_TOOL_CHOICE, "forced tool_choice")
    require(json.dumps(request).count('"cache_control"') <= 4, "more than 4 cache breakpoints")
    for tool in request.get("tools", []):
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "bad tool name")
        require(tool["input_schema"]["type"] == "object", "a tool's input must be an object")
        check_schema(tool["input_schema"], tool["input_schema"])
    names = [tool["name"] for tool in request.get("tools", [])]
    require(len(names) == len(set(names)), "tool names must be unique")
    require(request.get("output_config", {}).keys() <= {"effort", "format"}, "bad output_config")
    if form := format_of(request):
        require(form["type"] == "json_schema", "bad format")
        require(form["schema"].get("additionalProperties") is False, "an open object in a format")
        check_schema(form["schema"], form["schema"])
    messages = request["messages"]
    require(messages and messages[0]["role"] == messages[-1]["role"] == "user", "prefill")
    unanswered = set()
    for index, message in enumerate(messages):
        require(blocks(message), "empty content")
        results = [b["tool_use_id"] for b in blocks(message) if b["type"] == "tool_result"]
        require(sorted(results) == sorted(unanswered), "each tool_use needs one tool_result")
        unanswered = {b["id"] for b in blocks(message) if b["type"] == "tool_use"}
        for block in blocks(message):
            require(block["type"] != "text" or block["text"].strip(), "empty text block")
        if message["role"] == "assistant":
            issued = signed.get(blocks(message)[0].get("signature"))
            require(
                issued == (prefix(request, index), blocks(message)), "an earlier turn was edited"
            )


def format_of(request):
    return request.get("output_config", {}).get("format")


def is_check(request):
    """Whether a request asks for the verdict on a draft."""
    form = format_of(request)
    return bool(form) and "passes" in form["schema"]["properties"] and "tools" not in request


def prefix(request, length):
    return [request.get("system"), request.get("tools"), request["messages"][:length]]


class ClaudeServer(Loopback):
    key = "test-key"

    def __init__(self):
        super().__init__(Handler)
        self.script, self.requests, self.problems, self.signed = [], [], [], {}

    def __exit__(self, error, *_):
        super().__exit__()
        if error is None:
            assert not self.problems, self.problems
            assert self.script == [], "some answers were never asked for"

    def calls(self, *calls, stop_reason="tool_use", **options):
        content = [
            {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": arguments}
            for name, arguments in calls
        ]
        self.script.append({"content": content, "stop_reason": stop_reason, **options})

    def verdict(self, problem="", **options):
        """Pass the draft, or fail it if there is a problem."""
        self.text(json.dumps({"problem": problem, "passes": not problem}), check=True, **options)

    def says(self, text, **arguments):
        self.calls(reply(text, **arguments))
        self.verdict()

    def text(self, text, stop_reason="end_turn", **options):
        content = [{"type": "text", "text": text}]
        self.script.append({"content": content, "stop_reason": stop_reason, **options})

    def fail(self, status, times=None, **options):
        """Status 0 drops the connection. What is tried again fails again, unless `times` says."""
        retried = status in (0, 429) or status >= 500
        self.script += [{"status": status, **options}] * (times or 1 + retried)

    def answer(self, request):
        """`before` runs while the caller waits, and `tokens` is how many the answer claims to use."""
        self.requests.append(request)
        check_request(request, self.signed)
        require(self.script, "no answer is scripted for this request")
        step = self.script.pop(0)
        step.get("before", lambda: None)()
        if "status" in step:
            error = {
                "type": ERRORS.get(step["status"], "api_error"),
                "message": step.get("message", "no"),
            }
            return step["status"], {"type": "error", "error": error}, step.get("headers", {})
        require(is_check(request) or not step.get("check"), "a verdict that was not asked for")
        uses_tools = any(block["type"] == "tool_use" for block in step["content"])
        require("tools" in request or not uses_tools, "a tool call, but no tools were offered")
        signature = uuid4().hex
        content = [{"type": "thinking", "thinking": "", "signature": signature}, *step["content"]]
        self.signed[signature] = (prefix(request, len(request["messages"])), content)
        return 200, {
            "id": f"msg_{signature}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": step["stop_reason"],
            "stop_sequence": None,
            "usage": {"input_tokens": step.get("tokens", 1000), "output_tokens": 100},
        }


class Handler(QuietHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            require(self.path == "/v1/messages", f"no such path: {self.path}")
            require(self.headers["authorization"] == f"Bearer {self.server.key}", "wrong key")
            require(self.headers["anthropic-version"], "no version")
            status, body, *headers = self.server.answer(request)
        except Exception as problem:
            self.server.problems.append(repr(problem))
            error = {"type": "invalid_request_error", "message": str(problem)}
            status, body, headers = 400, {"type": "error", "error": error}, []
        if status:
            with suppress(ConnectionError):  # the caller may have timed out
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                for header in dict(*headers).items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())
