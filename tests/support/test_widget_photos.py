import os
import threading
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from PIL import Image
from pillow_heif import from_pillow

from escalations.staff.roles import ensure_account
from support.channels.chat.widget import photos
from support.models import Conversation, CustomerContext
from support.models.widget import Photo
from tests.cast import Chat

ORIENTATION, MAKE = 0x0112, 0x010F


def picture(kind="JPEG", size=(60, 40), mode="RGB", **options):
    Image.new(mode, size).save(file := BytesIO(), kind, **options)
    return file.getvalue()


def upload(chat, content=None, client_id=None):
    photo = SimpleUploadedFile("mug.jpg", picture() if content is None else content, "image/jpeg")
    return chat.api.post(f"{chat.url}photos/", {"client_id": client_id or uuid4(), "photo": photo})


def download(chat, photo):
    return chat.api.get(f"{chat.url}photos/{photo}/")


def uploaded(chat, content=None):
    return upload(chat, content).json()["extra"]["photo"]


def test_a_photo_comes_back_upright_smaller_and_without_its_metadata(chat):
    exif = Image.Exif()
    exif[ORIENTATION], exif[MAKE] = 6, "SECRET camera"
    original = picture(size=(3200, 1600), exif=exif, comment="SECRET place") + b"SECRET trailer"
    served = download(chat, uploaded(chat, original)).getvalue()
    assert Image.open(BytesIO(served)).size == (800, 1600)
    assert b"SECRET" not in served


@pytest.mark.parametrize(
    ("kind", "mode"), [("PNG", "RGBA"), ("PNG", "P"), ("WEBP", "RGB"), ("JPEG", "CMYK")]
)
def test_other_kinds_of_photo_are_served_as_jpeg(chat, kind, mode):
    served = download(chat, uploaded(chat, picture(kind, mode=mode)))
    assert Image.open(BytesIO(served.getvalue())).format == "JPEG"


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: b"<svg onload='alert(1)'/>", "PHOTO_UNREADABLE"),
        (lambda: picture("GIF"), "PHOTO_UNREADABLE"),
        (lambda: picture(size=(900, 900))[:900], "PHOTO_UNREADABLE"),
        (lambda: picture() + bytes(10_000_000), "PHOTO_TOO_LARGE"),
        (lambda: picture("PNG", (8000, 8000), "1"), "PHOTO_TOO_LARGE"),
        (lambda: b"", "INVALID"),
    ],
    ids=["markup", "gif", "cut short", "too many bytes", "too many pixels", "empty"],
)
def test_a_bad_file_is_refused_and_nothing_is_kept(chat, make, code):
    response = upload(chat, make())
    assert (response.status_code, response.json()["code"]) == (400, code)
    assert (Photo.objects.count(), chat.state["messages"]) == (0, [])


def heic(size, **options):
    quick = {"preset": "ultrafast"}
    from_pillow(Image.new("RGB", size, "red")).save(file := BytesIO(), enc_params=quick, **options)
    return file.getvalue()


def test_a_heic_photo_is_served_as_jpeg(chat):
    served = download(chat, uploaded(chat, Path(__file__).with_name("photo.heic").read_bytes()))
    assert Image.open(BytesIO(served.getvalue())).format == "JPEG"


def test_an_iphones_24_megapixels_come_back_upright_and_without_metadata(chat):
    exif = Image.Exif()
    exif[ORIENTATION], exif[MAKE] = 6, "SECRET camera"
    original = heic((5712, 4284), exif=exif.tobytes(), tile_size=512)
    served = download(chat, uploaded(chat, original)).getvalue()
    assert Image.open(BytesIO(served)).size == (1200, 1600)
    assert b"SECRET" not in served


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: heic((6000, 4400), tile_size=512), "PHOTO_TOO_LARGE"),
        (lambda: heic((640, 480))[:-40], "PHOTO_UNREADABLE"),
    ],
    ids=["too many pixels", "cut short"],
)
def test_a_bad_heic_is_refused(chat, make, code):
    assert upload(chat, make()).json()["code"] == code


def with_a_scan_repeated(times):
    whole = picture(size=(8000, 6000), mode="L", progressive=True)
    last_scan = whole[whole.rindex(b"\xff\xda") : -2]
    return whole[:-2] + last_scan * times + whole[-2:]


@pytest.mark.parametrize(
    "make",
    [
        lambda: with_a_scan_repeated(3000),
        lambda: picture(size=(8000, 6000), mode="CMYK", progressive=True),
        lambda: picture("PNG", (16_000_000, 1), "1"),
        lambda: picture("PNG", (1, 1_000_000), "1"),
    ],
    ids=["time", "memory", "wide", "tall"],
)
def test_a_small_file_that_is_costly_to_decode_is_refused_at_little_cost(chat, make):
    content, began = make(), sum(os.times()[:4])
    response = upload(chat, content)
    assert (response.status_code, response.json().get("code")) == (400, "PHOTO_TOO_LARGE")
    assert sum(os.times()[:4]) - began < 6  # seconds of CPU, here and in child processes
    assert Photo.objects.count() == 0


@pytest.mark.parametrize(
    ("kind", "size", "options", "stored"),
    [
        ("JPEG", (8064, 6048), {}, (1600, 1200)),
        ("JPEG", (8064, 6048), {"progressive": True}, (1600, 1200)),
        ("PNG", (4700, 3600), {"mode": "RGBA", "compress_level": 1}, (1600, 1226)),
        ("WEBP", (4700, 3600), {"mode": "RGBA", "method": 0}, (1600, 1226)),
        ("PNG", (60_000, 1), {}, (1600, 1)),
        ("JPEG", (2, 60_000), {}, (1, 1600)),
    ],
)
def test_the_largest_and_the_thinnest_pictures_are_taken(chat, kind, size, options, stored):
    served = download(chat, uploaded(chat, picture(kind, size, **options)))
    assert Image.open(BytesIO(served.getvalue())).size == stored


def test_a_photo_that_finds_every_decoder_busy_can_be_sent_again(chat, monkeypatch):
    monkeypatch.setattr(photos, "PATIENCE", 0)
    monkeypatch.setattr(photos, "_decoders", decoder := threading.Semaphore(1))
    with decoder:
        assert upload(chat).status_code == 429
    assert [upload(chat, content).status_code for content in (b"junk", None)] == [400, 202]


def test_a_conversation_holds_ten_photos_and_a_repeat_counts_once(chat):
    ids = [uuid4() for _ in range(10)]
    assert {upload(chat, client_id=id).status_code for id in [*ids, ids[0]]} == {202}
    assert upload(chat).json()["code"] == "TOO_MANY_PHOTOS"
    assert Photo.objects.count() == 10


def test_a_guest_cannot_upload_unless_staff_are_with_them(shop):
    guest = Chat(None)
    assert upload(guest).status_code == 403
    Conversation.objects.update(control="staff")
    assert upload(guest).json()["recipient"] == "staff"


def test_a_photo_wakes_the_agent_without_being_read_as_text(chat):
    upload(chat)
    conversation = Conversation.objects.get()
    assert (conversation.resume, conversation.heard_seq) == (True, 0)
    chat.work()
    assert (len(chat.state["messages"]), chat.state["busy"]) == (1, False)


def test_only_its_own_verified_customer_gets_a_photo(chat):
    photo = uploaded(chat)
    assert download(Chat("c2"), photo).status_code == 404
    CustomerContext.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert download(chat, photo).status_code == 403


def test_only_staff_who_may_read_conversations_get_a_photo(chat, client):
    url = f"/photos/{uploaded(chat)}/"
    assert client.get(url).status_code == 302
    client.force_login(User.objects.create_user("no role", is_staff=True))
    assert client.get(url).status_code == 403
    client.force_login(ensure_account("sam", "agent"))
    assert client.get(url).getvalue().startswith(b"\xff\xd8")
