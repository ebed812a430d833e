"""The printable return slip, drawn from the action, whichever store has the return."""

from base64 import b64encode

from barcode import Code128
from django.core.signing import BadSignature
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from orders.labels import LABELS
from orders.models import Return, Shop
from orders.records import Reason, ReturnStatus
from orders.slips import code_in
from support.models import Action
from support.tools.cards import handover_row

BARS = {"module_height": 18, "module_width": 0.4, "write_text": False}


@never_cache  # Back must not bring up a slip that no longer holds
def return_slip(request: HttpRequest, signed: str) -> HttpResponse:
    """Anyone with the link can open it, so it shows no name or address."""
    try:
        code = code_in(signed)
    except BadSignature as error:
        raise Http404 from error
    # No index holds the code, but a slip is printed within days, so this reads few actions.
    latest = Action.objects.filter(receipt__return_code=code).order_by("-created_at")
    action = get_object_or_404(latest[:1])
    status = Return.objects.filter(code=code).values_list("status", flat=True).first()
    context = {
        "code": code,
        "status": status,
        "action": action,
        "reason": LABELS[Reason(action.arguments["reason"])],
        "handover": handover_row(action.arguments),
        "shop": Shop.load(),
        "barcode": b64encode(Code128(code).render(BARS)).decode(),
    }
    return render(
        request,
        "return_slip.html",
        context,
        status=404 if status == ReturnStatus.CANCELLED else 200,
    )
