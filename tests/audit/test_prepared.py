from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import DatabaseError, IntegrityError, transaction
from django.db.models.signals import post_save
from django.db.transaction import TransactionManagementError
from django.utils import timezone

from audit.prepared import Prepared, refresh, save
from orders.models import Line, Order, Variant
from support.models import Conversation, Message, TaskState

LAST_WEEK = timezone.now() - timedelta(days=7)


@pytest.mark.parametrize(
    ("rows", "lookups"),
    [
        (Order.objects.order_by("pk"), {"customer": "c1", "placed_at__gt": LAST_WEEK}),
        (Order.objects.order_by("pk"), {"flagged": False, "number__in": {"1001", "2001", "x"}}),
        (Line.objects.order_by("pk"), {"order__in": ["1002", "2002"], "position__lte": 2}),
        (Variant.objects.filter(stock__gt=0), {"price__lt": Decimal("16.01")}),
    ],
    ids=["a time", "a set", "a relation", "money"],
)
def test_it_finds_what_the_orm_finds(shop, rows, lookups):
    names = [field.attname for field in rows.model._meta.concrete_fields]
    expected = list(rows.filter(**lookups).values_list(*names))
    assert 1 < len(expected) < rows.model.objects.count()
    found = Prepared(rows).filter(**lookups)
    assert [tuple(getattr(row, name) for name in names) for row in found] == expected
    assert Prepared(rows.values_list(*names)).filter(1, **lookups) == expected[:1]


def test_the_sql_is_kept_but_not_its_values_or_its_results(shop, django_assert_num_queries):
    numbers = Prepared(Order.objects.order_by("pk").values_list("pk", flat=True))
    assert numbers.filter(2, customer="c1") == ["1001", "1002"]
    assert numbers.filter(2, customer="c2") == ["2001", "2002"]
    assert numbers.filter(2, customer="c1' OR '1'='1") == []
    Order.objects.filter(pk="1001").update(customer="c2")
    assert numbers.filter(2, customer="c2") == ["1001", "2001"]
    with django_assert_num_queries(0):
        assert numbers.filter(customer__in=[]) == []


def test_an_id_may_be_given_as_text(chat):
    chat.send("hello")
    assert Prepared(Message.objects.all()).get(conversation=chat.id, seq=1).text == "hello"
    with pytest.raises(Conversation.DoesNotExist):
        Prepared(Conversation.objects.all()).get(pk=uuid4())


def test_it_changes_only_the_rows_that_match(chat):
    variants = Prepared(Variant.objects.all())
    assert variants.add({"stock": 2}, pk="LAMP") == 1
    assert variants.update({"stock": None}, pk="DESK", stock__gt=5) == 0
    assert variants.update({"stock": None}, pk="THROW") == 1
    stock = dict(Variant.objects.values_list("pk", "stock"))
    assert [stock[sku] for sku in ("LAMP", "DESK", "THROW", "KETTLE")] == [3, 2, None, 9]
    Prepared(TaskState.objects.all()).update({"data": {"focus": "中"}}, pk=chat.id)
    assert TaskState.objects.get().data == {"focus": "中"}


def test_a_saved_row_is_as_the_orm_would_have_left_it(chat):
    told = []

    def listen(instance, created, **_):
        told.append((instance.pk, instance.text, created))

    post_save.connect(listen, sender=Message)
    message = save(Message(conversation_id=chat.id, seq=1, text="%s", extra={"a": None}))
    stale = Message.objects.get()
    assert (stale.pk, stale.at, stale.extra) == (message.pk, message.at, {"a": None})
    message.text, message.name = "changed", "not saved"
    save(message, "text")
    refresh(stale)
    assert (stale.text, stale.name) == ("changed", "")
    assert told == [(stale.pk, "%s", True), (stale.pk, "changed", False)]
    stale.delete()
    with pytest.raises(DatabaseError, match="no longer there"):
        save(message)


def test_a_failed_write_spoils_its_transaction_even_if_it_is_caught(chat):
    with transaction.atomic():
        save(Message(conversation_id=chat.id, seq=1))
        with pytest.raises(IntegrityError):
            save(Message(conversation_id=chat.id, seq=1))
    assert not Message.objects.exists()


def test_none_is_refused_because_it_would_match_nothing(shop):
    with pytest.raises(ValueError, match="as_of is None"):
        Prepared(Order.objects.all()).filter(as_of=None)


def test_a_lock_needs_a_transaction(committed_shop):
    with pytest.raises(TransactionManagementError):
        Prepared(Order.objects.select_for_update()).first()
