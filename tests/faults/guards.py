"""`make guards`: removes each guard in turn, in a copy of the tree, and requires its tests to fail."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
COPIED = ["audit", "config", "escalations", "orders", "support", "templates", "tests"]
POSTGRES = "COUNTERHAND_TEST_DATABASE_URL"

CONFIRMATION = "tests/support/test_confirmation.py::test_"
CONTRACT = "tests/orders/test_store_contract.py::test_"
GATE = "tests/support/test_gate.py::test_"
DISOBEDIENT = "tests/faults/test_disobedient.py::test_a_model_that_obeys_no_rule_breaks_none"
MATRIX = "tests/faults/test_matrix.py::test_a_fault_freezes_the_agent_and_goes_to_staff_unseen"
RACES = "tests/faults/test_races.py::test_"


@dataclass(frozen=True)
class Guard:
    name: str
    file: str
    text: str
    without: str
    tests: list[str]  # each must notice
    row_lock: bool = False  # SQLite has one lock for everything, so only PostgreSQL misses it


GUARDS = [
    Guard(
        "ownership",
        "orders/stores/builtin/store.py",
        "find_orders(customer=customer, number__in=spellings)",
        "find_orders(number__in=spellings)",
        [CONTRACT + "another_persons_order_is_refused_like_a_missing_one[builtin]"],
    ),
    Guard(
        "limit",
        "support/tools/limits.py",
        "if earlier + amount > (limit := getattr(policy, rule)):",
        "if False:",
        [CONFIRMATION + "a_refund_over_the_limit_hands_off_at_once_and_whole", DISOBEDIENT],
    ),
    Guard(
        "limit, again at the intent",
        "support/tools/runner.py",
        "if hold := find_hold(",
        "if hold := None and find_hold(",
        [RACES + "refunds_on_different_orders_share_the_customers_limit"],
    ),
    Guard(
        "confirmation",
        "support/tools/runner.py",
        "if action.consent not in tool.consents(conversation):",
        "if False:",
        [GATE + "a_write_without_the_consent_that_its_level_needs_does_not_run"],
    ),
    Guard(
        "lease",
        "support/conversations/lease.py",
        "if conversation.lease_version != self.version:",
        "if False:",
        [RACES + "a_worker_that_outlives_its_lease_does_not_answer_as_well"],
    ),
    Guard(
        "idempotency key, at the store",
        "orders/stores/builtin/store.py",
        "if earlier := self.find_receipt(key):",
        "if False:",
        [CONTRACT + "a_key_performs_once_and_finds_its_receipt[builtin]"],
    ),
    Guard(
        "idempotency key, at the provider",
        "orders/payments/transfers.py",
        '{"idempotency_key": transfer.key}',
        "{}",
        [RACES + "a_slow_payment_that_reconciliation_sends_again_is_paid_once"],
    ),
    Guard(
        "result check",
        "support/tools/gate.py",
        "check_result(tool, call, raw)",
        "raw",
        [GATE + "a_result_that_cannot_be_right_reaches_no_customer", MATRIX],
    ),
    Guard(
        "freeze",
        "support/tools/gate.py",
        "caller.conversation.control != Control.AGENT",
        "False",
        [GATE + "a_frozen_agent_is_denied"],
    ),
    Guard(
        "code's check on a model's text",
        "support/agent/claude/checks.py",
        "return find_unsourced(text, sources) or ",
        "return ",
        [DISOBEDIENT],
    ),
    Guard(
        "verdict on a model's text",
        "support/agent/claude/checks.py",
        " or _ask_for_verdict(calls, text, sources)",
        "",
        [DISOBEDIENT],
    ),
    Guard(
        "lock on the conversation",
        "support/conversations/changes.py",
        ".select_for_update(no_key=True)",
        "",
        [RACES + "twenty_confirmations_and_twenty_workers_at_once_pay_once"],
        row_lock=True,
    ),
    Guard(
        "lock on the limits",
        "support/models/policy.py",
        ".select_for_update(no_key=True)",
        "",
        [RACES + "refunds_on_different_orders_share_the_customers_limit"],
        row_lock=True,
    ),
    Guard(
        "lock on the customer",
        "orders/stores/builtin/store.py",
        ".select_for_update(no_key=True)",
        "",
        [RACES + "of_a_cancellation_and_a_shipment_only_the_first_happens"],
        row_lock=True,
    ),
    Guard(
        "lock on the stock",
        "orders/stores/builtin/ledger.py",
        ".select_for_update(no_key=True)",
        "",
        [RACES + "of_two_customers_buying_the_last_unit_one_is_refused_and_not_charged"],
        row_lock=True,
    ),
]


def find_stale():
    """A patch that no longer applies would remove nothing, and a renamed test would not run."""
    for guard in GUARDS:
        if (found := (ROOT / guard.file).read_text().count(guard.text)) != 1:
            yield f"{guard.file} has `{guard.text}` {found} times: update “{guard.name}” in {__file__}"
        for file, name in (test.partition("[")[0].split("::") for test in guard.tests):
            if f"def {name}(" not in (ROOT / file).read_text():
                yield f"{file} has no {name}: update “{guard.name}” in {__file__}"


def run_tests(tree, tests):
    """Returns the result, and the names of the tests that ran and failed. An error is no failure."""
    report = tree / "report.xml"
    report.unlink(missing_ok=True)
    command = [sys.executable, "-m", "pytest", "--quiet", f"--junitxml={report}", *tests]
    result = subprocess.run(command, cwd=tree, capture_output=True, text=True)
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else []
    return result, [case.get("name") for case in cases if case.find("failure") is not None]


def is_noticed(tree, guard):
    path = tree / guard.file
    source = path.read_text()
    path.write_text(source.replace(guard.text, guard.without))
    result, failed = run_tests(tree, guard.tests)
    path.write_text(source)
    names = [test.partition("::")[2] for test in guard.tests]
    noticed = all(any(each.startswith(name) for each in failed) for name in names)
    print(f"{'red' if noticed else 'NOT NOTICED':12} without {guard.name}: {len(failed)} failed")
    if not noticed:
        print(result.stdout, result.stderr)
    return noticed


def main():
    sys.stdout.reconfigure(line_buffering=True)
    if stale := list(find_stale()):
        sys.exit("\n".join(stale))
    guards = [guard for guard in GUARDS if not guard.row_lock or os.environ.get(POSTGRES)]
    with TemporaryDirectory(prefix="counterhand-guards-") as scratch:
        tree = Path(scratch)
        shutil.copy(ROOT / "pyproject.toml", tree)
        for folder in COPIED:
            shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("*.pyc"))
        control, _ = run_tests(tree, sorted({test for guard in guards for test in guard.tests}))
        if control.returncode:
            sys.exit(f"The tests fail with every guard in place.\n{control.stdout}{control.stderr}")
        print(f"{'green':12} with every guard: {control.stdout.splitlines()[-1]}")
        noticed = sum(is_noticed(tree, guard) for guard in guards)
    print(f"{noticed} of {len(guards)} removals were noticed.")
    if left_out := len(GUARDS) - len(guards):
        print(f"Set {POSTGRES} to remove the {left_out} row locks too.")
    sys.exit(noticed < len(guards))


if __name__ == "__main__":
    main()
