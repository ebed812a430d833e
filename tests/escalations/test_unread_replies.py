from datetime import timedelta
from uuid import uuid4

import pytest
from django.db.models import F

from support.channels.email.unread import mail_unread
from support.models import Conversation, Mail
from tests.cast import api_for
from tests.mcp_servers import FaultyServer, whole_store_on


@pytest.mark.parametrize(("read", "expected"), [(True, 0), (False, 1)])
def test_the_store_is_asked_for_an_address_only_if_a_reply_is_unread(chat, read, expected):
    url = f"/api/v1/inbox/conversations/{chat.id}/messages/"
    sent = api_for("agent").post(url, {"client_id": uuid4(), "text": "Hello"}, format="json")
    assert sent.status_code < 300
    if read:
        chat.post("read", seen=chat.seen)
    Conversation.objects.update(active_at=F("active_at") - timedelta(minutes=3))
    with FaultyServer() as store, whole_store_on(store):
        mail_unread()
    assert (len(store.called("get_customer")), Mail.objects.count()) == (expected, expected)
