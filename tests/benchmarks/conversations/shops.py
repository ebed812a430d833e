"""The shops that conversations are played in, and their scenarios."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from audit.trail.events import SYSTEM
from orders.errors import BadImport, Refusal, list_problems
from orders.imports.entries import import_store
from orders.port import get_store
from support.policy.versions import change_policy
from support.tools.declaration import TOOLS, WriteTool
from support.uploads.files import check_files, save_files
from tests.benchmarks.retail import replay, translation

CONTRADICTORY = {"105"}  # its assertion demands an exchange that its own end state refuses


class BadInput(Exception):
    pass


class Scenario(BaseModel, coerce_numbers_to_str=True):
    id: str = Field(pattern=r"^[\w-]+$")
    customer: str | None = None  # None for a guest
    scenario: str = Field(min_length=1)
    email: str = ""  # a guest's mailbox

    def owns(self, address):
        """Whether this person can read mail to the address. One in their scenario counts."""
        own = get_store().get_customer(self.customer).email if self.customer else self.email
        return address.lower() == own.lower() or (
            not own and address.lower() in self.scenario.lower()
        )


class Retail:
    """tau2-bench's shop, where a conversation is scored by its end state."""

    def __init__(self, folder):
        self.db = json.loads(_read(folder / "db.json"))
        tasks = map(json.loads, _read(folder / "tasks.jsonl").splitlines())
        self.tasks = {task["id"]: task for task in tasks}
        self.files = []

    def scenarios(self, *splits):
        return [
            Scenario(id=id, customer=task["user_id"], scenario=task["scenario_text"])
            for id, task in self.tasks.items()
            if task["split"] in splits and id not in CONTRADICTORY
        ]

    def open(self):
        import_store(translation.store_file(self.db))
        writes = {name for name, tool in TOOLS.items() if isinstance(tool, WriteTool)}
        forbidden = sorted(writes - set(translation.TOOLS.values()))
        change_policy(actor=SYSTEM, mode="full", disabled_tools=forbidden)

    def digest_others(self, scenario):
        rows = replay.of_others(replay.dump("default"), scenario.customer)
        return hashlib.sha256(repr(rows).encode()).hexdigest()

    def score(self, play):
        task = self.tasks[play.scenario.id]
        wrong = list(replay.compare_end_state(task, self.db, "default"))
        if self.digest_others(play.scenario) != play.others:
            wrong.append("another customer's records changed")
        told = "\n".join(play.said("shop")).lower().replace(",", "")  # as tau2-bench compares
        untold = [fact for fact in task["communicate_info"] if fact.lower() not in told]
        missed = task["gold_transfer"] and play.ending != "handed off"
        passed = not (wrong or untold or missed or play.ending == "too long")
        return {"passed": passed, "wrong_state": wrong, "untold": untold, "missed_handoff": missed}


class Imported:
    """Any other shop. It has no expected end states, so a judge reads its transcripts."""

    def __init__(self, files):
        self.files = [Path(file).resolve() for file in files]

    def open(self):
        try:
            with check_files(self.files) as checked:
                save_files(checked, actor=SYSTEM)
        except BadImport as error:
            raise BadInput(str(error)) from error
        change_policy(actor=SYSTEM, mode="full")

    def digest_others(self, scenario):
        return ""

    def score(self, play):
        return {}


def read_scenarios(path):
    scenarios = {}
    for number, line in enumerate(_read(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            scenario = Scenario.model_validate_json(line)
        except ValidationError as error:
            raise BadInput(f"{path}, line {number}: {'; '.join(list_problems(error))}") from error
        if scenarios.setdefault(scenario.id, scenario) is not scenario:
            raise BadInput(f"{path}, line {number}: the id {scenario.id} is used twice.")
    return list(scenarios.values())


def choose(scenarios, ids):
    if unknown := set(ids) - {scenario.id for scenario in scenarios}:
        raise BadInput(f"There is no task {', '.join(sorted(unknown))} in this split or file.")
    if not scenarios:
        raise BadInput("There are no scenarios to play.")
    return [scenario for scenario in scenarios if not ids or scenario.id in ids]


def require_customers(scenarios):
    for scenario in scenarios:
        try:
            if scenario.customer is not None:
                get_store().get_customer(scenario.customer)
        except Refusal as refusal:
            problem = f"the store has no customer {scenario.customer!r}. A guest's is null."
            raise BadInput(f"Scenario {scenario.id}: {problem}") from refusal


def _read(path):
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise BadInput(f"{path} cannot be read: {error}") from error
