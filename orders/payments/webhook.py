"""Takes Stripe's webhooks."""

from django.conf import settings
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from orders.payments.client import sdk
from orders.payments.refusals import log_failure
from orders.payments.transfers import take_refund_event

REFUND_EVENTS = ("refund.created", "refund.updated", "refund.failed", "charge.refund.updated")


@csrf_exempt
@require_POST
def stripe_webhook(request: HttpRequest) -> JsonResponse:
    if not settings.STRIPE_KEY or not settings.STRIPE_WEBHOOK_SECRET:
        raise Http404
    from stripe import SignatureVerificationError, StripeError

    signature = request.headers.get("Stripe-Signature")
    try:
        event = sdk().construct_event(request.body, signature, settings.STRIPE_WEBHOOK_SECRET)
    except (SignatureVerificationError, ValueError):
        return JsonResponse({"message": "The signature is missing, wrong or too old."}, status=400)
    try:
        if event.type in REFUND_EVENTS:
            take_refund_event(event.data.object)
    except StripeError as error:
        log_failure(error, event.id)  # Stripe keeps sending it, also until a key is mended
        return JsonResponse({"message": "Stripe could not be asked. Send it again."}, status=503)
    return JsonResponse({})
