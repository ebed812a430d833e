import io

from django.core.cache import caches
from django.core.management import call_command

from orders.models import Order
from tests.cast import Chat
from tests.conftest import drop_triggers


def run(*arguments):
    call_command(*arguments, stdout=io.StringIO(), stderr=io.StringIO())


def buy(customer):
    chat = Chat(customer)
    chat.say("add the steel kettle to my cart")
    chat.say("check out with my visa")
    chat.confirm()
    return Order.objects.get(customer=customer, number__startswith="CH").number


def test_a_number_given_out_since_the_backup_goes_to_no_second_customer(
    committed_shop, tmp_path, monkeypatch
):
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow
    caches["pulse"].clear()
    run("backup", tmp_path / "shop.zip")
    assert buy("c1") == "CH1001"
    drop_triggers()
    run("flush", "--no-input")
    run("restore", tmp_path / "shop.zip")
    run("set_mode", "full")
    assert buy("c2") == "CH1002"
