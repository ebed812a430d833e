"""Ada, with a marker in every place that can hold something about her."""

import subprocess
from io import BytesIO
from uuid import uuid4

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from PIL import Image

from audit.trail.events import SYSTEM
from escalations.models import BadCase, Escalation
from orders.imports.store_file import StoreFile
from orders.models import Return
from orders.stores.builtin.returns import receive_return
from support.identity.code_mail import mail_codes
from support.models import Mail
from support.uploads.files import load_store
from support.uploads.models import Upload
from tests.cast import Chat, store_data
from tests.escalations.desk import Staff, case_of
from tests.gate_driver import GateDriver

MARKER = "zqmarker"
EMAIL = f"{MARKER}@example.com"
ADDRESS = {
    "line1": f"1 {MARKER} Lane",
    "city": "Salem",
    "region": "OR",
    "postcode": "97301",
    "country": "US",
}


def marked_store():
    data = store_data()
    ada = data["customers"][0]
    methods = [method | {"label": f"{MARKER} card"} for method in ada["payment_methods"]]
    ada |= {"name": f"Ada {MARKER}", "email": EMAIL, "phone": MARKER, "address": ADDRESS}
    ada["payment_methods"] = methods
    for order in data["orders"]:
        if order["customer"] == "c1":
            order |= {"address": ADDRESS} | ({"tracking": MARKER} if "tracking" in order else {})
    return data


def load(data):
    load_store(StoreFile.model_validate(data))


def live_a_little():
    """Returns her chat with staff. Nothing is left unsettled."""
    load(marked_store())
    for tool, arguments in [
        ("change_shipping_address", {"order": "1002", "address": ADDRESS | {"line2": MARKER}}),
        ("cancel_order", {"order": "1002"}),
        ("update_account", {"name": f"A. {MARKER}"}),
        ("initiate_return", {"order": "1005", "items": [{"line": 1}], "reason": "damaged"}),
        ("add_to_cart", {"sku": "KETTLE"}),
    ]:
        assert GateDriver("c1").attempt(tool, arguments) == "done"
    receive_return(goods=Return.objects.get(), actor=SYSTEM)
    Chat(None).say(f"where is my order? my address is {EMAIL}")
    mail_codes()
    Chat("c1").say(f"where is my order, {MARKER}")  # a task that waits for an answer

    chat, staff = Chat("c1"), Staff("supervisor", "sue")
    chat.say(f"do you sponsor the {MARKER} rowing club?")
    Image.new("RGB", (4, 4)).save(picture := BytesIO(), "PNG")
    photo = {"client_id": uuid4(), "photo": SimpleUploadedFile("a.png", picture.getvalue())}
    assert chat.api.post(f"{chat.url}photos/", photo).status_code < 300
    chat.say("order 1001 says delivered but I never got it")
    chat.say("yes")
    task = staff.api.get("/api/v1/tasks/").json()["results"][0]
    staff.api.post(f"/api/v1/tasks/{task['id']}/finish/", {"text": MARKER}, format="json")
    chat.say(f"The throw in order 1004 arrived torn. I want a refund. {MARKER}")
    staff.within(chat, "notes", text=MARKER)
    staff.do(chat, "approve")
    chat.work()
    staff.do(chat, "resolve")
    chat.post("rating", score=2, comment=MARKER)
    Escalation.objects.update(briefs={"en": MARKER})
    BadCase.objects.create(conversation_id=chat.id, escalation=case_of(chat), note=MARKER)
    Upload.objects.create(name="a.csv", state="failed", findings=[f"Row 2: {EMAIL}", "Row 3"])
    assert Mail.objects.filter(to=EMAIL).exists()
    return chat


def tables_with(marker):
    def dump(table):
        with connection.cursor() as cursor:
            cursor.execute(f'SELECT * FROM "{table}"')
            return str(cursor.fetchall()).lower()

    return {table for table in connection.introspection.table_names() if marker in dump(table)}


def files_with(marker):
    """Another process reads them: closing a file here would drop SQLite's locks on it."""
    command = ["grep", "-rli", marker, str(settings.DATA_DIR)]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()
