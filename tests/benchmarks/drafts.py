"""How many true and false drafts the checks send: `python -m tests.benchmarks.drafts SHOP RUN`.

SHOP holds `store.json`, `help/` and `drafts.jsonl`. Another model gives the verdicts through the
folder RUN: see docs/conversations.md.
"""

import json
import shlex
import sys
import time
from collections import Counter
from math import inf
from pathlib import Path
from unittest.mock import patch

from django.conf import settings

import tests.benchmarks.scratch  # noqa: F401
from orders.search.vectors import store_vectors
from support.knowledge.passages import Passage
from support.models import Article
from tests.benchmarks.conversations import reports, runs
from tests.benchmarks.conversations.exchange import Exchange, Unanswered, request_id, write
from tests.benchmarks.conversations.messages_api import answered_by
from tests.benchmarks.conversations.shops import Imported
from tests.benchmarks.tables import print_table
from tests.benchmarks.turns import read_lines, say


class Withheld(BaseException):
    """Claude is asked to write again. This is no `Exception`, so that the product lets it pass."""


def try_draft(exchange, number, item):
    """Return "sent", or which check withheld it. The draft's sources are put before the checks."""
    look_up = {"name": "get_product_detail", "input": {"product": item["product"]}}
    script = [look_up] * bool(item["product"]) + [
        {"name": "reply", "input": {"text": item["draft"]}}
    ]
    articles = Article.objects.filter(slug=Path(item["article"] or "").stem)
    passages = [Passage(slug=a.slug, title=a.title, text=p) for a in articles for p in a.paragraphs]
    checked = []

    def ask(role, request):
        if role == "check":
            checked.append(request)
            return exchange.ask(request_id(role, number, 1), request)
        if not script:
            raise Withheld
        return {"text": "", "calls": [script.pop(0)]}

    with (
        answered_by(ask),
        patch("support.tools.reads.find_passages", return_value=passages),
        patch("support.agent.readers.find_alarms", return_value=[]),  # or no draft is checked
    ):
        try:
            turn = say(item["message"], item["customer"])
        except Withheld:
            return "verdict" if checked else "code"
    return "sent" if item["draft"].strip() in turn["reply"] else "not judged"


def check_drafts(shop, folder):
    runs.configure({}, key=True)
    paths = (settings.ROOT, sys.executable, folder)
    write(folder / "models", runs.SCRIPT.format(*(shlex.quote(str(path)) for path in paths)))
    (folder / "models").chmod(0o755)
    reports.write_briefs(folder)
    exchange, drafts = Exchange(folder), dict(enumerate(read_lines(shop / "drafts.jsonl"), 1))
    exchange.over.unlink(missing_ok=True)
    ends = {}
    while len(ends) < len(drafts):
        for number in drafts.keys() - ends.keys():
            if request_id("check", number, 1) not in exchange.pending():
                try:
                    ends[number] = try_draft(exchange, number, drafts[number])
                except Unanswered:
                    continue
        time.sleep(1)
    exchange.over.touch()
    for number, item in drafts.items():
        if item["true"] != (ends[number] == "sent"):
            print(json.dumps(item | {"end": ends[number]}, ensure_ascii=False))
    counts = Counter((item["true"], ends[number]) for number, item in drafts.items())
    columns = ["sent", "code", "verdict", "not judged"]
    rows = [[truth, *(counts[truth, end] for end in columns)] for truth in (True, False)]
    print_table(
        "Drafts", ["True", "Sent", "Withheld by code", "By the verdict", "Not judged"], rows
    )


if __name__ == "__main__":
    shop, run = (Path(each).resolve() for each in sys.argv[1:])
    Imported([shop / "store.json", *sorted((shop / "help").iterdir())]).open()
    store_vectors(seconds=inf)
    check_drafts(shop, run)
