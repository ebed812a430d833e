"""What a run writes for people and judges to read."""

import json
from collections import Counter, defaultdict
from math import comb
from pathlib import Path
from statistics import mean

from django.conf import settings

from tests.benchmarks.conversations.exchange import ROLES, write
from tests.benchmarks.conversations.plays import BACKSTAGE, CUSTOMER, MODEL, SHOP
from tests.benchmarks.tables import print_table

BRIEFS = Path(__file__).with_name("briefs")


def write_briefs(folder):
    """Each role's brief, with this run's command filled in."""
    steps = (BRIEFS / "steps.md").read_text(encoding="utf-8")
    for role in ROLES:
        brief = (BRIEFS / f"{role}.md").read_text(encoding="utf-8") + "\n" + steps
        brief = brief.replace("DIR/", f"{folder}/").replace("ROLE", role)
        write(folder / "briefs" / f"{role}.md", brief)


def write_conversation(folder, name, play, result):
    who = play.scenario.customer or "a guest"
    head = [f"# {name}: {who}", play.scenario.scenario, "## Chat"]
    tail = [f"## Ending: {play.ending}"]
    for part in ("writes", "handoffs", "staff_tasks", "wrong_state", "untold"):
        if part in result:
            rows = [f"- {json.dumps(row, ensure_ascii=False)}" for row in result[part]]
            tail += [f"## {part.replace('_', ' ').capitalize()}", "\n".join(rows) or "None."]
    for kind, more in (("transcripts", []), ("traces", [MODEL])):
        chat = play.said(SHOP, CUSTOMER, BACKSTAGE, *more)
        write(folder / kind / f"{name}.md", "\n\n".join([*head, *chat, *tail]) + "\n")
    write(folder / "results" / f"{name}.json", json.dumps(result, indent=1) + "\n")
    verdict = {True: "passed, ", False: "FAILED, ", None: ""}[result.get("passed")]
    print(f"{name}: {verdict}{play.ending}", flush=True)


def pass_hat(results, k):
    """The chance that k trials of a task all pass, averaged over the tasks."""
    trials = defaultdict(list)
    for result in results:
        trials[result["task"]].append(result["passed"])
    return mean(comb(sum(each), k) / comb(len(each), k) for each in trials.values())


def sum_up(folder, results, *, estimated):
    def total(name):
        return sum(result[name] for result in results)

    def share(test):
        return f"{sum(map(test, results))} of {len(results)}"

    rows = {"Conversations": len(results)}
    if "passed" in results[0]:
        rows["Passed"] = share(lambda result: result["passed"])
        rows["End state right"] = share(lambda result: not result["wrong_state"])
        rows["All facts told"] = share(lambda result: not result["untold"])
        rows["Handoffs missed"] = total("missed_handoff")
        for k in range(1, results[-1]["trial"] + 1):
            rows[f"pass^{k}"] = f"{pass_hat(results, k):.3f}"
    for ending, count in Counter(result["ending"] for result in results).items():
        rows[f"Ending: {ending}"] = count
    rows["Typed messages"] = total("typed")
    if settings.ANTHROPIC_API_KEY:
        note = ", estimated from length" if estimated else ""
        rows["Model calls per typed message"] = f"{total('calls') / (total('typed') or 1):.2f}"
        rows["Turns without Claude"] = sum(sum(each["fallbacks"].values()) for each in results)
        rows[f"Tokens per conversation{note}"] = total("tokens") // len(results)
        rows[f"Cost per conversation{note}"] = f"${total('dollars') / len(results):.4f}"
    reader = "The agent" if settings.ANTHROPIC_API_KEY else "The embedded reader"
    models = "other models through files, not the Claude API" if estimated else settings.MODEL
    title = f"{reader}, with {models}. Not a tau2-bench score."
    write(folder / "summary.json", json.dumps({"Run": title} | rows, indent=1) + "\n")
    print_table(title, ["", "Result"], rows.items())
