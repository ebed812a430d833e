import asyncio
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone, translation

from audit.models import Event
from config.http.bodies import limit_bodies
from orders.imports.merge import OrderBatch
from orders.models import Order
from support.uploads.models import Upload
from tests.config.uploads import ADD, signed_in
from tests.orders.exports import order, table


class Killed(BaseException):
    pass


def upload(client, rows, **fields):
    file = SimpleUploadedFile("orders_export.csv", table(rows).encode())
    return client.post(ADD, {"file": file, **fields}).url


def stored_files():
    return list(Upload.root().rglob("*.csv"))


def test_a_file_is_previewed_then_imported_in_the_name_of_who_pressed_import(work):
    sue, written = signed_in("supervisor", "sue"), timezone.now() - timedelta(days=1)
    page = upload(sue, order(), modified=int(written.timestamp() * 1000))
    sue.post(page, {"step": "import"})  # too early
    assert "Waiting for the worker" in sue.get(page).text
    work()
    for words in ("Ready to import", "order export", "Orders: 1", "2 × Stoneware Mug"):
        assert words in sue.get(page).text
    assert (Order.objects.count(), len(stored_files())) == (0, 1)
    signed_in("supervisor", "sam").post(page, {"step": "import"})
    work()
    assert abs(Order.objects.get().as_of - written) < timedelta(seconds=1)
    events = Event.objects.filter(name__in=["upload.received", "store.imported"]).order_by("pk")
    assert [event.actor for event in events] == ["sue", "sam"]
    assert (stored_files(), Upload.objects.get().preview) == ([], {})


def test_a_bad_file_shows_its_faults_as_text_and_is_deleted(work):
    sue = signed_in("supervisor")
    page = upload(sue, order(Total="<b>") + order(Name="#2", Created_at="soon"))
    work()
    shown = sue.get(page).text
    assert "Row 2, column &quot;Total&quot;: &#x27;&lt;b&gt;&#x27; is not a number" in shown
    assert "Row 4, column &quot;Created at&quot;" in shown
    assert (Upload.objects.get().state, stored_files()) == ("failed", [])


@pytest.mark.parametrize(("deaths", "state", "orders"), [(1, "done", 1), (3, "failed", 0)])
def test_an_import_outlives_its_worker_but_not_for_ever(work, monkeypatch, deaths, state, orders):
    sue, save = signed_in("supervisor"), OrderBatch.save
    page = upload(sue, order())
    work()
    sue.post(page, {"step": "import"})

    def save_and_die(*arguments):
        save(*arguments)
        raise Killed

    with monkeypatch.context() as patch:
        patch.setattr(OrderBatch, "save", save_and_die)
        for _ in range(deaths):
            with pytest.raises(Killed):
                work()
    assert "Saving: 0%" in sue.get(page).text
    work()
    assert (Upload.objects.get().state, Order.objects.count()) == (state, orders)


def test_a_file_that_nobody_imports_is_deleted_after_a_day(work):
    upload(signed_in("supervisor"), order())
    work()
    Upload.objects.update(created_at=timezone.now() - timedelta(hours=25))
    work()
    assert (Upload.objects.get().state, stored_files()) == ("discarded", [])


@pytest.mark.parametrize("role", ["agent", "compliance"])
def test_other_staff_can_neither_see_nor_start_an_import(work, role):
    page, outsider = upload(signed_in("supervisor"), order()), signed_in(role)
    work()
    answers = [outsider.get(page), outsider.post(page, {"step": "import"}), outsider.post(ADD)]
    answers.append(outsider.get("/admin/uploads/upload/"))
    assert [answer.status_code for answer in answers] == [403] * 4
    assert Upload.objects.get().state == "ready"


def megabytes_taken(path, client):
    """Of the ten that are offered."""
    cookie = "; ".join(f"{name}={each.value}" for name, each in client.cookies.items()).encode()
    scope, taken = {"method": "POST", "path": path, "headers": [(b"cookie", cookie)]}, []

    async def offer():
        return {"type": "http.request", "body": bytes(1024**2)}

    async def spool(scope, receive, send):
        while len(taken) < 10 and (await receive())["type"] == "http.request":
            taken.append(1)

    async_to_sync(limit_bodies(spool))(scope, offer, lambda event: asyncio.sleep(0))
    return len(taken)


def test_only_those_who_may_import_can_send_a_large_body_and_only_there(committed_shop):
    sue = signed_in("supervisor")
    senders = [(ADD, sue), ("/admin/login/", sue), (ADD, signed_in("agent")), (ADD, Client())]
    assert [megabytes_taken(*sender) for sender in senders] == [10, 2, 2, 2]


def test_an_upload_whose_file_no_backup_held_fails_and_does_not_wait_for_ever(work):
    Upload.objects.create(name="orders.csv", state="importing")
    work()
    assert Upload.objects.get().state == "failed"


def test_the_report_is_in_the_language_of_who_sent_the_file(work):
    sue = signed_in("supervisor")
    sue.defaults["HTTP_ACCEPT_LANGUAGE"] = "zh-hans"
    with translation.override("en"):  # a request leaves its language behind
        page = upload(sue, order())
    work()
    assert "订单: 1" in signed_in("supervisor").get(page).text


def test_whoever_discards_a_file_that_a_colleague_has_imported_is_told(work):
    sue, kim = signed_in("supervisor", "sue"), signed_in("supervisor", "kim")
    page = upload(sue, order())
    work()
    assert "That did nothing" not in sue.post(page, {"step": "import"}, follow=True).text
    assert "That did nothing" in kim.post(page, {"step": "discard"}, follow=True).text
