"""A refund that a shop's MCP server called paid, and that fails later."""

from datetime import timedelta

from django.utils import timezone

from escalations.models import StaffTask
from support.tasks import recheck_refunds
from tests import mcp_servers as faults
from tests.cast import Chat
from tests.mcp_servers import mcp_shop  # noqa: F401


def test_within_a_day_the_customer_is_told_once_and_staff_get_a_task(mcp_shop, monkeypatch):  # noqa: F811
    chat, now = Chat("c1"), timezone.now()
    chat.say("cancel order 1002")
    assert "has been refunded" in chat.confirm()

    def pass_a_day():
        for hour in range(24):
            monkeypatch.setattr(timezone, "now", lambda hour=hour: now + timedelta(hours=hour))
            recheck_refunds()
        monkeypatch.undo()

    pass_a_day()
    assert not StaffTask.objects.exists()
    mcp_shop.script("find_receipt", faults.mutate(lambda receipt: receipt.update(by_staff=True)))
    pass_a_day()
    pass_a_day()
    assert StaffTask.objects.get().kind == "pay_refund"
    assert str(chat.state["messages"]).count("hasn't gone through") == 1
