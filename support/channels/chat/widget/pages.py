"""What is served outside the API: the script, the page behind an e-mailed link, photos for staff."""

import re
import secrets
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_required, permission_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.utils.cache import get_conditional_response
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from orders.errors import Refusal
from support.channels.chat.widget import resume
from support.channels.chat.widget.bundle import current_bundle
from support.channels.chat.widget.colours import declare_colours
from support.channels.chat.widget.tokens import opens
from support.conversations import customer
from support.conversations.changes import note_look
from support.identity import codes
from support.models import Conversation, WidgetSettings
from support.models.widget import Photo

BROWSER = "chat_browser"  # a cookie


@require_safe
def script(request: HttpRequest) -> HttpResponseBase:
    bundle = current_bundle()
    compress = "gzip" in request.headers.get("Accept-Encoding", "")
    headers = {
        "Content-Type": "text/javascript; charset=utf-8",
        "Cache-Control": "public, max-age=300",
        "Cross-Origin-Resource-Policy": "cross-origin",
        "ETag": bundle.etag,
        "Vary": "Accept-Encoding",
    }
    response = HttpResponse(bundle.gzipped if compress else bundle.plain, headers=headers)
    if compress:
        response["Content-Encoding"] = "gzip"
    return get_conditional_response(request, etag=bundle.etag, response=response) or response


def serve_photo(photo: Photo) -> FileResponse:
    headers = {"Cache-Control": "private, no-store"}
    try:
        return FileResponse(photo.file.open("rb"), content_type="image/jpeg", headers=headers)
    except FileNotFoundError as error:
        raise Http404 from error


@require_safe
@login_required
@permission_required("support.view_conversation", raise_exception=True)
def photo_for_staff(request: HttpRequest, photo_id: UUID) -> FileResponse:
    photo = get_object_or_404(Photo, pk=photo_id)
    note_look(photo.conversation, request.user)
    return serve_photo(photo)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def resume_chat(request: HttpRequest, signed: str) -> HttpResponse:
    """Only a POST changes anything, because mail scanners follow links."""
    conversation = resume.find_linked(signed)
    if conversation is None:
        return _page(request, "expired", status=404)
    with translation.override(conversation.language):
        token, browser = request.COOKIES.get(_cookie(conversation), ""), _browser(request)
        if opens(conversation, token):
            if request.method == "POST":  # a form in another tab, or one that was sent again
                return redirect(request.path)
            return _page(request, "chat", conversation=conversation.id, token=token)
        if request.method != "POST":
            response = _ask_for_proof(request, conversation, browser)
        else:
            try:
                response = _take_step(request, conversation, browser)
            except Refusal as refusal:
                fault = _("Something went wrong on our side. Please try again.")
                error = fault if refusal.is_fault else refusal.message
                response = _ask_for_proof(request, conversation, browser, error)
        # From the first page on, so that a form that is sent twice comes from one browser.
        return _with_cookie(response, BROWSER, browser)


def _take_step(request: HttpRequest, conversation: Conversation, browser: str) -> HttpResponse:
    """Do what the form asks, and redirect, so that a reload sends nothing again."""
    if not conversation.context.customer:
        token = resume.resume_as_guest(conversation_id=conversation.id)
    elif "code" in request.POST:
        digits = re.sub(r"\D", "", request.POST["code"])
        token = resume.resume_as_customer(
            conversation_id=conversation.id, browser=browser, digits=digits
        )
    else:
        customer.mail_code(conversation_id=conversation.id, browser=browser)
        return redirect(request.path)
    if token is None:
        return redirect(f"{request.path}?wrong")
    return _with_cookie(redirect(request.path), _cookie(conversation), token)


def _ask_for_proof(
    request: HttpRequest, conversation: Conversation, browser: str, error: str = ""
) -> HttpResponse:
    if not conversation.context.customer:
        return _page(request, "guest", error=error)
    if "wrong" in request.GET:
        error = error or _("That code isn't right, or is no longer valid.")
    code = codes.asked_by(conversation, browser).last()
    step = "code" if code and codes.is_alive(code) else "prove"
    return _page(request, step, code=code, error=error)


def _browser(request: HttpRequest) -> str:
    """A link can be forwarded. Each browser that holds it has its own codes and its own tries."""
    name = request.COOKIES.get(BROWSER, "")
    return name if re.fullmatch("[0-9a-f]{32}", name) else secrets.token_hex(16)


def _with_cookie(response: HttpResponse, name: str, value: str) -> HttpResponse:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(name, value, path="/chat/", secure=secure, httponly=True, samesite="Lax")
    return response


def _cookie(conversation: Conversation) -> str:
    return f"chat_{conversation.id.hex}"


def _page(request: HttpRequest, step: str, status: int = 200, **context: Any) -> HttpResponse:
    widget = WidgetSettings.load()
    context |= {"step": step, "shop": widget.name, "colours": declare_colours(widget.colour)}
    return render(request, "widget/resume.html", context, status=status)
