"""Advances a run's conversations side by side.

Each has its own copy of the shop's database. Its `Play` is saved there in the same transaction as
the turn, so the run can be stopped at any moment.
"""

import shlex
import shutil
import sys
import time
from datetime import datetime
from itertools import product

import time_machine
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from config import runtime
from tests.benchmarks.conversations import recordings, reports
from tests.benchmarks.conversations.exchange import Unanswered, request_id, write
from tests.benchmarks.conversations.plays import Play, take_turn
from tests.benchmarks.conversations.shops import require_customers

POLL_SECONDS = 0.2
SCRIPT = '#!/bin/sh\ncd {} && exec {} -m tests.benchmarks.conversations.answering {} "$@"\n'


def configure(environ, *, key):
    settings.SECRET_KEY = recordings.SECRET_KEY
    settings.ANTHROPIC_API_KEY = "stand-in" if key else ""
    settings.MODEL = environ.get("COUNTERHAND_MODEL") or settings.MODEL
    settings.FAST_MODEL = environ.get("COUNTERHAND_FAST_MODEL") or settings.FAST_MODEL


class Run:
    def __init__(self, exchange, shop, scenarios, trials):
        self.exchange, self.folder, self.shop = exchange, exchange.folder, shop
        self.entries = dict(enumerate(product(range(1, trials + 1), scenarios), 1))
        self.empty = self.folder / "databases" / "shop.sqlite3"
        if not self.empty.exists():
            self._open_shop(scenarios)
        self.began = datetime.fromisoformat((self.folder / "began").read_text())

    def finish(self, api):
        """Plays until every conversation has ended. With no `api`, others answer the requests."""
        self.exchange.withdraw_pending()
        script = self.folder / "models"
        paths = (settings.ROOT, sys.executable, self.folder)
        write(script, SCRIPT.format(*(shlex.quote(str(path)) for path in paths)))
        script.chmod(0o755)
        reports.write_briefs(self.folder)
        runtime.load_readers()
        print(f"Playing {len(self.entries)} conversations in {self.folder}", flush=True)
        waiting, results = dict.fromkeys(self.entries), {}
        while waiting:
            for number, id in list(waiting.items()):
                if id is None or self.exchange.is_answered(id):
                    try:
                        results[number] = self._report(number, self._advance(number))
                        del waiting[number]
                    except Unanswered as unanswered:
                        waiting[number] = str(unanswered)
            if api:
                api.answer_pending()
            else:
                time.sleep(POLL_SECONDS)
        reports.sum_up(self.folder, [results[n] for n in self.entries], estimated=not api)
        self.exchange.over.touch()

    def _open_shop(self, scenarios):
        draft, began = self.empty.with_name("draft.sqlite3"), timezone.now().replace(microsecond=0)
        shutil.rmtree(draft.parent, ignore_errors=True)
        draft.parent.mkdir()
        _use(draft)
        call_command("migrate", verbosity=0)
        with time_machine.travel(began, tick=False):
            self.shop.open()
        require_customers(scenarios)
        connection.cursor().execute("CREATE TABLE play (state TEXT)")
        connection.close()
        write(self.folder / "began", began.isoformat())
        draft.replace(self.empty)

    def _advance(self, number):
        path = self.empty.with_name(f"{number}.sqlite3")
        if not path.exists():
            shutil.copy(self.empty, path.with_suffix(".draft")).replace(path)
        _use(path)
        saved = connection.cursor().execute("SELECT state FROM play").fetchone()
        play = Play(scenario=self.entries[number][1], clock=self.began)
        play = Play.model_validate_json(saved[0]) if saved else play

        def answer(role, place, request):
            return self.exchange.ask(request_id(role, number, place), request)

        while not play.ending:
            with transaction.atomic():
                play = take_turn(play, self.shop, answer)
                connection.cursor().execute("DELETE FROM play")
                connection.cursor().execute(
                    "INSERT INTO play VALUES (%s)", [play.model_dump_json()]
                )
        return play

    def _report(self, number, play):
        trial = self.entries[number][0]
        name = f"{play.scenario.id}.{trial}"
        answers = {
            role: [self.exchange.answer(request_id(role, number, n + 1)) for n in range(count)]
            for role, count in play.asked.items()
        }
        path = self.folder / "recordings" / f"{name}.json"
        recordings.save(path, self.shop, play, self.began, answers)
        result = {"task": play.scenario.id, "trial": trial, "conversation": number} | play.result
        reports.write_conversation(self.folder, name, play, result)
        return result


def _use(database):
    connection.close()
    connection.settings_dict["NAME"] = database
