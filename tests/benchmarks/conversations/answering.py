"""The command for a model that answers a run's requests. A run's folder has it as `models`."""

import json
import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from tests.benchmarks.conversations.exchange import ROLES, Exchange, conversation_of, role_of, write
from tests.benchmarks.conversations.rendering import render

PAGE = 26_000  # characters, which leaves room for the instructions in an output of 28,000
PAGES = 4  # in a batch, unless one request is longer
QUIET, GATHERING = (
    3,
    30,
)  # seconds: a batch closes when no more has come, or has been open this long


class Answerer:
    def __init__(self, folder, role, share):
        self.exchange, self.role, self.share = Exchange(folder), role, share
        self.desk = folder / "answerers" / "{}-{}-of-{}".format(role, *share)
        self.shown = self.desk / "shown.json"

    def command(self, verb):
        share = " --share {}/{}".format(*self.share) if self.share[1] > 1 else ""
        return f"{self.exchange.folder}/models {verb} {self.role}{share}"

    def pending(self):
        part, parts = self.share
        mine = [id for id in self.exchange.pending() if role_of(id) == self.role]
        return [id for id in mine if conversation_of(id) % parts == part - 1]

    def print_batch(self, seconds):
        if not (ids := self._gather(seconds)):
            again = f"No requests yet. The run is not over. Run: {self.command('next')}"
            print("THE RUN IS OVER. You are done." if self.exchange.over.exists() else again)
            return
        shown = set(json.loads(self.shown.read_bytes())) if self.shown.exists() else set()
        text, batch = "", []
        for id in ids:
            batch.append(id)
            text += render(id, self.exchange.request(id), shown) + "\n"
            if len(text) > (PAGES - 1) * PAGE:
                break
        first, *rest = _paginate(text)
        print(first)
        if rest:
            print("THE BATCH GOES ON. Read all the rest first, each in a command of its own:")
        for number, page in enumerate(rest, 2):
            write(path := self.desk / f"page-{number}.txt", page)
            print(f"cat {path}")
        print(f"\nAnswer {', '.join(batch)} with:\n{self.command('answer')} <<'END'")
        print(
            f'{{"{batch[0]}": {{"text": "…", "calls": [{{"name": "…", "input": {{}}}}]}}, …}}\nEND'
        )
        write(self.shown, json.dumps(sorted(shown)))

    def _gather(self, seconds):
        give_up = time.monotonic() + seconds
        while not (ids := self.pending()):
            if self.exchange.over.exists() or time.monotonic() >= give_up:
                return []
            time.sleep(0.5)
        give_up = min(give_up, time.monotonic() + GATHERING)
        while time.monotonic() < give_up:
            time.sleep(QUIET)
            before, ids = ids, self.pending()
            if ids == before:
                break
        return ids

    def take_answers(self, text):
        """Saves the sound answers, and returns what is wrong with the others."""
        try:
            answers = json.loads(text, strict=False)
        except ValueError as error:
            return [f"That is not JSON, so nothing was saved: {error}"]
        if not isinstance(answers, dict):
            return ["Send one JSON object, with the requests' ids as its keys."]
        problems, pending = [], self.pending()
        for id, answer in answers.items():
            if id not in pending:
                problems.append(f"{id}: no such request is waiting for you. Leave it out.")
                continue
            try:
                self.exchange.save_answer(id, _validated(answer, self.exchange.request(id)))
            except ValueError as error:
                problems.append(f"{id}: {error}")
        return problems


def _validated(answer, request):
    """Holds an answer to the shape that its request allows."""
    call = {"type": "object", "required": ["name", "input"], "maxProperties": 2}
    fields = {"text": {"type": ["string", "object"]}, "calls": {"type": "array", "items": call}}
    _check(answer, {"type": "object", "properties": fields, "additionalProperties": False})
    text, calls = answer.get("text", ""), answer.get("calls", [])
    text = text.strip() if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
    if not (text or calls):
        raise ValueError("it has no text and no calls.")
    tools = {tool["name"]: tool["input_schema"] for tool in request.get("tools", [])}
    choice = request.get("tool_choice", {})
    if choice.get("type") in ("tool", "none"):
        tools = {name: tools[name] for name in tools if name == choice.get("name")}
    if choice.get("type") in ("tool", "any") and not calls:
        raise ValueError("its tool_choice demands a call.")
    if choice.get("disable_parallel_tool_use") and len(calls) > 1:
        raise ValueError("its tool_choice allows only one call.")
    for each in calls:
        if each["name"] not in list(tools):
            raise ValueError(
                f"{each['name']} is not among the tools that it may call: {list(tools)}"
            )
        _check(each["input"], tools[each["name"]])
    if not calls and (wanted := request.get("output_config", {}).get("format")):
        try:
            _check(json.loads(text), wanted["schema"])
        except json.JSONDecodeError as error:
            raise ValueError("its text must be JSON in the format of output_config.") from error
    return {"text": text, "calls": calls}


def _check(value, schema):
    from jsonschema import Draft202012Validator, exceptions  # slow to import

    if error := exceptions.best_match(Draft202012Validator(schema).iter_errors(value)):
        raise ValueError(f"at {error.json_path}, {error.message[:300]}")


def _paginate(text):
    while len(text) > PAGE:
        end = text.rfind("\n", PAGE // 2, PAGE) + 1 or PAGE
        yield text[:end]
        text = text[end:]
    yield text


def _share(text):
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ArgumentTypeError("write it as 1/2, for the first of two")
    return int(found[1]), int(found[2])


def main(arguments=None):
    parser = ArgumentParser(prog="models")
    parser.add_argument("folder", type=Path)
    parser.add_argument("verb", choices=["next", "answer"])
    parser.add_argument("role", choices=ROLES)
    parser.add_argument("--share", type=_share, default=(1, 1), metavar="1/2")
    parser.add_argument("--fresh", action="store_true", help="print the repeated parts again")
    parser.add_argument("--wait", type=float, default=540, metavar="SECONDS")
    options = parser.parse_args(arguments)
    answerer = Answerer(options.folder, options.role, options.share)
    if options.fresh:
        answerer.shown.unlink(missing_ok=True)
    if options.verb == "answer" and (problems := answerer.take_answers(sys.stdin.read())):
        again = f"Any others are saved. Send only these again, mended: {answerer.command('answer')}"
        sys.exit("\n".join([*problems, again]))
    answerer.print_batch(options.wait)


if __name__ == "__main__":
    main()
