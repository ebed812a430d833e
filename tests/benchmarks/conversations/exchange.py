"""The folder through which requests go to models, and their answers come back.

A request's id is its role, its conversation's number and its place in that role's order, such as
`agent-3-2`. An answer is {"text": ..., "calls": [{"name": ..., "input": ...}]}.
"""

import json
from uuid import uuid4

ROLES = ("agent", "check", "customer")


class Unanswered(BaseException):
    """The turn has to wait. This is no `Exception`, so that the product cannot take it for a fault."""


def write(path, text):
    """Writes a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


def request_id(role, conversation, place):
    return f"{role}-{conversation}-{place}"


def role_of(id):
    return id.split("-")[0]


def conversation_of(id):
    return int(id.split("-")[1])


class Exchange:
    def __init__(self, folder):
        self.folder = folder
        self.over = folder / "over"

    def ask(self, id, request):
        """Returns the answer, or files the request and raises `Unanswered`."""
        if self.is_answered(id):
            return self.answer(id)
        write(self._path("requests", id), json.dumps(request, ensure_ascii=False))
        raise Unanswered(id)

    def pending(self):
        """The ids of the requests that have no answer, by conversation."""
        ids = self._ids("requests") - self._ids("answers")
        return sorted(ids, key=conversation_of)

    def request(self, id):
        return json.loads(self._path("requests", id).read_bytes())

    def answer(self, id):
        return json.loads(self._path("answers", id).read_bytes())

    def is_answered(self, id):
        return self._path("answers", id).exists()

    def save_answer(self, id, answer):
        write(self._path("answers", id), json.dumps(answer))

    def withdraw_pending(self):
        """Takes back the open requests, which a changed product may no longer make."""
        for id in self.pending():
            self._path("requests", id).unlink()

    def _ids(self, kind):
        return {path.stem for path in (self.folder / kind).glob("*.json")}

    def _path(self, kind, id):
        return self.folder / kind / f"{id}.json"
