"""Someone with full rights to the database, and without the key, changes it directly."""

import hashlib
import json
from io import StringIO

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.db.models import F

from audit.models import Content, Event, Seal
from audit.trail.checkpoints import keep, kept_path
from audit.trail.events import SYSTEM, hash_content, record
from audit.trail.sealer import seal_events
from orders.models import Operation, Payment, Refund, Return
from orders.stores.builtin.returns import receive_return
from support.models import Action
from tests.cast import HOME
from tests.conftest import drop_triggers, open_shop
from tests.gate_driver import GateDriver

ITEM = {"items": [{"line": 1}], "reason": "damaged"}
WRITES = [
    ("cancel_order", {"order": "1002"}),
    ("issue_refund", {"order": "1001", **ITEM}),
    ("issue_refund", {"order": "1004", **ITEM}),  # over the limit, so a supervisor approves
    ("initiate_return", {"order": "1005", **ITEM}),
    ("add_to_cart", {"sku": "KETTLE"}),
    ("place_order", {"payment_method": "visa", "address": HOME}),
]


@pytest.fixture(scope="module")
def played(django_db_setup, django_db_blocker):
    """Played once, in a transaction around those of the file's tests."""
    with django_db_blocker.unblock(), transaction.atomic():
        open_shop()
        for tool, arguments in WRITES:
            assert GateDriver("c1").attempt(tool, arguments) == "done"
            seal_events()
        receive_return(goods=Return.objects.get(), actor=SYSTEM)
        seal_events()
        yield
        transaction.set_rollback(True)


@pytest.fixture
def history(played, db):
    """Ada has had one write of each kind that moves money, and all of it is sealed."""
    keep(Seal.objects.latest("pk"))
    yield
    kept_path().unlink(missing_ok=True)


@pytest.fixture
def unguarded(history):
    connection.check_constraints()  # PostgreSQL alters no table with checks still pending
    drop_triggers()


def command(*arguments):
    call_command(*arguments, stdout=(out := StringIO()))
    return out.getvalue()


@pytest.fixture(autouse=True)
def no_migration(monkeypatch):
    """It cannot run inside a test's transaction."""
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)


def first_break(*arguments):
    with pytest.raises(CommandError) as caught:
        command("verify_audit", *arguments)
    return str(caught.value)


def sql(statement, *values):
    connection.cursor().execute(statement, values)


def first(name):
    return Event.objects.filter(name=name).earliest("id").id


def cut_off_after(seal):
    sql("DELETE FROM audit_content WHERE event_id > %s", seal.last_event)
    sql("DELETE FROM audit_event WHERE id > %s", seal.last_event)
    sql("DELETE FROM audit_seal WHERE id > %s", seal.id)


def test_an_untouched_trail_is_intact(history):
    assert f"intact ({Event.objects.count()} events, 7 seals)" in command("verify_audit")


@pytest.mark.parametrize(
    "change",
    [
        "at = '2020-01-01 00:00:00'",
        "name = 'action.declined'",
        "actor_kind = 'staff'",
        "actor = 'c2'",
        "conversation = NULL",
        "customer = 'c2'",
        "\"order\" = '2001'",
        "tool = 'get_order'",
        "rule = 'x'",
        """data = '{"amount": "1.00"}'""",
        "content_hash = 'x'",
    ],
)
def test_an_edit_to_any_column_names_its_event(unguarded, change):
    event = first("action.confirmed")
    sql(f"UPDATE audit_event SET {change} WHERE id = {event}")
    assert first_break() == f"Event {event} was edited."


def test_a_removed_event_is_caught(unguarded):
    event = first("action.confirmed")
    sql("DELETE FROM audit_event WHERE id = %s", event)
    assert first_break() == f"The event that followed event {event - 1} was removed."


def test_two_events_that_change_places_are_caught(unguarded):
    early, late = first("action.confirmed"), first("action.running")
    for old, new in [(early, -1), (late, early), (-1, late)]:
        sql("UPDATE audit_event SET id = %s WHERE id = %s", new, old)
    assert first_break() == f"The events were reordered, from event {early} on."


def test_an_event_slipped_into_the_past_is_caught(unguarded):
    Event.objects.create(id=-5, name="policy.changed", actor_kind="system")
    assert first_break() == "Event -5 was inserted."


def test_events_cut_off_the_end_are_caught(unguarded):
    last = Event.objects.latest("id").id
    sql("DELETE FROM audit_content WHERE event_id = %s", last)
    sql("DELETE FROM audit_event WHERE id = %s", last)
    assert first_break() == f"The trail was cut off after event {last - 1}."


def test_a_cut_that_takes_its_seals_along_stays_visible_while_the_trail_grows_again(
    unguarded, django_capture_on_commit_callbacks
):
    cut_off_after(Seal.objects.get(pk=6))
    assert "cut off or replaced" in first_break()
    for _ in range(3):
        record("policy.changed", actor=SYSTEM)
        with django_capture_on_commit_callbacks(execute=True):
            seal_events()
    assert "cut off or replaced" in first_break()


def test_an_exported_checkpoint_shows_a_cut_that_nothing_on_the_server_does(unguarded, tmp_path):
    (checkpoint := tmp_path / "monday.json").write_text(command("export_checkpoint"))
    assert "intact" in command("verify_audit", "--checkpoint", checkpoint)
    cut_off_after(Seal.objects.get(pk=7))
    assert "intact" in command("verify_audit")
    assert f"as {checkpoint} shows" in first_break("--checkpoint", checkpoint)


def test_a_file_that_is_no_checkpoint_is_named(history, tmp_path):
    (path := tmp_path / "notes.txt").write_text("hello")
    assert first_break("--checkpoint", path) == f"{path} is not a checkpoint of the audit trail."
    assert "cannot be read" in first_break("--checkpoint", tmp_path / "missing.json")


def test_a_chain_that_is_computed_anew_without_the_key_is_caught(unguarded, settings):
    sql("UPDATE audit_event SET actor = 'c2' WHERE id = %s", first("action.confirmed"))
    sql("DELETE FROM audit_seal")
    kept_path().unlink()
    real, settings.AUDIT_KEYS = settings.AUDIT_KEYS, ["a guess"]
    seal_events()
    settings.AUDIT_KEYS = real
    assert "Seal 1, after event 0, has a false signature" in first_break()


def test_a_removed_seal_is_caught(unguarded):
    sql("DELETE FROM audit_seal WHERE id = 3")
    assert first_break().startswith("Seal 3, after event")


def test_an_old_key_still_verifies_what_it_signed(history, settings):
    settings.AUDIT_KEYS = ["a new key", *settings.AUDIT_KEYS]
    command("export_checkpoint")
    assert "8 seals" in command("verify_audit")


def test_edited_content_is_caught_with_or_without_a_new_hash(unguarded):
    content = Content.objects.earliest("pk")
    sql("UPDATE audit_content SET body = '{}' WHERE event_id = %s", content.pk)
    assert first_break() == f"The personal content of event {content.pk} was edited."
    Event.objects.filter(pk=content.pk).update(content_hash=hash_content(content.salt, "{}"))
    assert first_break() == f"Event {content.pk} was edited."


def test_content_that_goes_without_an_erasure_is_caught(history):
    event = first("action.proposed")
    sql("DELETE FROM audit_content WHERE event_id = %s", event)
    assert f"event {event} was removed, and not by an erasure" in first_break()


def test_erasing_a_visitor_accounts_for_nobody_else_s_content(history):
    event = record("staff.signed_in", actor=SYSTEM, personal={"address": "192.0.2.1"})
    record("customer.erased", actor=SYSTEM)
    sql("DELETE FROM audit_content WHERE event_id = %s", event.pk)
    assert "not by an erasure" in first_break()


def refund_more(write):
    known = Refund.objects.get(order="1001")
    Refund.objects.create(
        order=known.order, payment=known.payment, amount=5, pending=False, key="x", write=write
    )


def act_unasked():
    action = GateDriver("c2").propose("cancel_order", {"order": "2001"})
    Action.objects.filter(pk=action.pk).update(status="done", consent="button")


FORGERIES = {
    "is done, but the trail does not say so": act_unasked,
    "does not show that mallory approved": lambda: Action.objects.update(approver="mallory"),
    "differs from what was": lambda: Action.objects.update(amount=F("amount") + 1),
    "do not show as begun": lambda: Action.objects.filter(order="1002").delete(),
    "records show 0": lambda: Refund.objects.filter(order="1002").delete(),
    "refunded 14.50, but": lambda: refund_more(Refund.objects.get(order="1001").write),
    "refund of 5.00, and the trail has authority for 0": lambda: refund_more("made-up"),
    "authority for 30.00": lambda: Refund.objects.filter(order="1005").update(amount=60),
    "charge of 99.00": lambda: Payment.objects.exclude(key="").update(amount=99),
    "performed write x": lambda: Operation.objects.create(key="x", receipt={}),
    "Return RX was opened by no write": lambda: Return.objects.update(code="RX"),
}


@pytest.mark.parametrize("verdict", FORGERIES)
def test_records_that_the_trail_does_not_bear_out_are_caught(history, verdict):
    FORGERIES[verdict]()
    assert verdict in first_break()


def test_a_write_whose_consent_was_removed_before_sealing_is_caught(unguarded):
    assert GateDriver("c2").attempt("cancel_order", {"order": "2001"}) == "done"
    sql("DELETE FROM audit_event WHERE name = 'action.confirmed' AND customer = 'c2'")
    assert "does not show that c2 confirmed it" in first_break()


def test_the_documented_format_is_enough_to_check_a_checkpoint(history):
    checkpoint, digest, start = json.loads(command("export_checkpoint")), b"", 0
    for seal in Seal.objects.order_by("id"):
        for e in Event.objects.filter(id__gt=start, id__lte=seal.last_event).order_by("id"):
            row = [f"{e.at:%FT%T.%f}+00:00", e.name, e.actor_kind, e.actor]
            row += [e.conversation and str(e.conversation), e.customer, e.order, e.tool, e.rule]
            text = json.dumps([*row, e.data, e.content_hash], sort_keys=True, separators=",:")
            digest += e.id.to_bytes(8, "big") + hashlib.sha256(text.encode()).digest()
        digest, start = hashlib.sha256(digest).digest(), seal.last_event
    assert digest.hex() == checkpoint["digest"]
    statement = f"counterhand-seal {seal.id} {start} {seal.at:%FT%T.%f}+00:00 {digest.hex()}"
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(checkpoint["public_key"]))
    key.verify(bytes.fromhex(checkpoint["signature"]), statement.encode())
