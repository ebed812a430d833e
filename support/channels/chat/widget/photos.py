"""Photos from customers. Only the pixels are kept: no metadata, and none of the uploaded bytes."""

import threading
from typing import Any
from uuid import UUID

from django.core.files.base import ContentFile
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from orders.deadlines import release_database
from orders.errors import Category, Refusal
from support.channels.chat.widget import resize
from support.conversations.changes import add_message, changing, customer_of, with_context
from support.conversations.customer import reopen
from support.identity import codes
from support.models import Author, Control, Conversation, Message
from support.models.widget import Photo

MAX_BYTES = 10_000_000
PER_CONVERSATION = 10
AT_ONCE, PATIENCE = 2, 10  # decoders, and seconds to wait for one

WRONG_TYPE = gettext_lazy(
    "That file isn't a photo that we can read. Please use JPEG, PNG, WebP or HEIC."
)
TOO_LARGE = gettext_lazy("That photo is larger than 10 MB. Please choose a smaller one.")
TOO_MANY_PIXELS = gettext_lazy("That photo has too many pixels. Please choose a smaller one.")
TOO_DEMANDING = gettext_lazy("That photo is too complex to open. Please send a smaller copy.")
REFUSALS = {
    resize.UNREADABLE: ("PHOTO_UNREADABLE", WRONG_TYPE),
    resize.TOO_MANY_PIXELS: ("PHOTO_TOO_LARGE", TOO_MANY_PIXELS),
    resize.TOO_DEMANDING: ("PHOTO_TOO_LARGE", TOO_DEMANDING),
}

_decoders = threading.Semaphore(AT_ONCE)


def post_photo(*, conversation_id: UUID, client_id: UUID, photo: "UploadedFile[Any]") -> Message:
    # Checked first to spare the decoding, and again under the lock.
    if stored := _admit(with_context().get(pk=conversation_id), client_id):
        return stored
    jpeg = _reencode(photo)
    with changing(conversation_id) as conversation:
        if stored := _admit(conversation, client_id):
            return stored
        reopen(conversation)
        codes.keep_alive(conversation)
        row = Photo(conversation=conversation)
        row.file.save(f"{row.id}.jpg", ContentFile(jpeg))
        # The agent cannot see a photo, but a task may be waiting for one.
        conversation.resume |= conversation.control == Control.AGENT
        return add_message(
            conversation,
            customer_of(conversation),
            _("Photo"),
            client_id=client_id,
            recipient=Author.STAFF if conversation.frozen else Author.SYSTEM,
            extra={"photo": str(row.id)},
        )


def find_own_photo(*, conversation: Conversation, photo_id: UUID) -> Photo:
    if not conversation.context.verified:
        raise Refusal("SIGN_IN_REQUIRED", _("Please sign in again first."), Category.PERMISSION)
    return conversation.photos.get(pk=photo_id)


def _admit(conversation: Conversation, client_id: UUID) -> Message | None:
    """Returns the message if this photo has been stored before."""
    if stored := conversation.messages.filter(client_id=client_id).first():
        return stored
    # Anyone can start a conversation, and must not be able to fill the disk that way.
    if not conversation.context.verified and conversation.control != Control.STAFF:
        message = _("Please sign in before you send a photo.")
        raise Refusal("SIGN_IN_REQUIRED", message, Category.PERMISSION)
    if conversation.photos.count() >= PER_CONVERSATION:
        message = _("A conversation can hold up to %(limit)s photos.") % {"limit": PER_CONVERSATION}
        raise Refusal("TOO_MANY_PHOTOS", message, limit=PER_CONVERSATION)
    return None


def _reencode(upload: "UploadedFile[Any]") -> bytes:
    if (upload.size or 0) > MAX_BYTES:
        raise Refusal("PHOTO_TOO_LARGE", str(TOO_LARGE), Category.VALIDATION, limit=MAX_BYTES)
    release_database()
    if not _decoders.acquire(timeout=PATIENCE):
        raise Refusal("BUSY", _("We're busy just now. Please bear with us."), Category.LIMIT)
    try:
        return resize.redraw(upload.read())
    except resize.BadPicture as error:
        code, message = REFUSALS[error.cause]
        raise Refusal(code, str(message), Category.VALIDATION) from error
    finally:
        _decoders.release()
