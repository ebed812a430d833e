"""One-time codes. Only a keyed hash is stored, and the digits never reach the transcript."""

import re
import secrets
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from audit.commits import after_commit
from audit.trail import SYSTEM
from orders.prose import join_sentences
from orders.records import Customer
from support.conversations import add_message, customer_of, note
from support.handoff import Handoff, Trigger, hand_off
from support.identity import Identity, bind_identity
from support.mail import render_mail, send_now
from support.models import Code, Conversation, Proof
from support.replies import Reply

TRIES = 3
LIFETIME = timedelta(minutes=10)
PER_HOUR = 5
IDLE_LIMIT = timedelta(minutes=30)
MASK = "••••••"
SIX_DIGITS = re.compile(
    r"(?P<order>(?:order|订单)\W{0,2}|#)?(?<!\d)"
    r"(?P<code>\d{6}|(?<!\d[ -])\d{3}[ -]\d{3}(?![ -]\d))(?!\d)",  # not a part of a phone number
    re.I,
)


def can_send_codes() -> bool:
    return bool(settings.MAIL_IS_SET_UP)


def send_code(conversation: Conversation, email: str, customer: Customer | None) -> Reply:
    """The answer is the same whether or not the address has an account."""
    known = bool(conversation.context.customer)
    # Guests spend an allowance of their own, so that a stranger cannot use up a customer's.
    budget = _digest(f"{known}:{email.lower()}")
    hour_ago = timezone.now() - timedelta(hours=1)
    recent = Code.objects.filter(sent_at__gt=hour_ago)
    spent = max(
        recent.filter(budget=budget).count(), recent.filter(conversation=conversation).count()
    )
    if spent >= PER_HOUR:
        lead = _("That's as many codes as I can send in an hour. A person can still help you.")
        return Reply(lead=lead, choices=[_("Talk to a person")])
    digits = f"{secrets.randbelow(10**6):06}"
    conversation.codes.create(
        customer=customer.model_dump(mode="json") if customer else None,
        budget=budget,
        digest=_digest(f"{conversation.id}:{digits}"),
    )
    note("identity.code_sent", conversation, customer_of(conversation), personal={"to": email})
    if customer:
        subject, body = render_mail("code", code=digits)
        after_commit(send_now, customer.email, subject, body)
    if known:
        lead = _(
            "To be sure it's you, I've e-mailed a 6-digit code to the address on your account."
        )
    else:
        lead = _("If we know that address, a 6-digit code is on its way to it.")
    return Reply(
        lead=join_sentences(lead, _("Type it here to carry on.")),
        form="code",
        choices=[_("Send a new code"), _("I can't get the code")],
    )


def take_code(conversation: Conversation, text: str) -> tuple[str, str | None]:
    """The text with anything that may be a code masked, and the digits if they are a try."""
    matches = list(SIX_DIGITS.finditer(text))
    codes = list(conversation.codes.order_by("id")) if matches else []
    if not codes:
        return text, None
    # Once a code has lapsed, any other six digits are a postcode or an order number again.
    live = [codes[-1]] if _is_alive(codes[-1]) else []
    spent = {code.digest for code in codes if code not in live}
    attempt = None
    for match in matches:
        digits = re.sub(r"\D", "", match["code"])
        digest = _digest(f"{conversation.id}:{digits}")
        too_late = not live and not codes[-1].used and digest == codes[-1].digest
        # Masking only the right digits would let a message test hundreds of guesses at once.
        if too_late or (live and not match["order"]):
            attempt = attempt or digits
        elif digest not in spent:
            continue
        text = text.replace(match["code"], MASK)
    return text, attempt


def check_code(conversation: Conversation, digits: str) -> None:
    code = conversation.codes.latest("id")
    now = timezone.now()
    alive = _is_alive(code)
    right = constant_time_compare(code.digest, _digest(f"{conversation.id}:{digits}"))
    code.used = alive and right and bool(code.customer)
    code.tries += alive
    code.save()
    if code.used:
        customer = Customer.model_validate(code.customer)
        bind_identity(conversation, Identity(customer, Proof.CODE, now, now + IDLE_LIMIT))
        add_message(conversation, SYSTEM, _("Thanks, you're verified."))
        conversation.resume = True
        return
    note("identity.code_refused", conversation, customer_of(conversation), tries=code.tries)
    if alive and code.tries == TRIES and not conversation.frozen:
        hand_off(conversation, Handoff(Trigger.ACCOUNT_SECURITY, "too_many_wrong_codes"))
    elif alive and code.tries < TRIES:
        lead = _("That code isn't right. Please check it and try again.")
        add_message(conversation, SYSTEM, Reply(lead=lead, form="code"))
    else:
        lead = _("That code is no longer valid.")
        add_message(conversation, SYSTEM, Reply(lead=lead, choices=[_("Send a new code")]))


def keep_alive(conversation: Conversation) -> None:
    """An identity from a code lasts for as long as the customer keeps writing."""
    context = conversation.context
    if context.verified and context.proof == Proof.CODE:
        context.expires_at = timezone.now() + IDLE_LIMIT
        context.save(update_fields=["expires_at"])


def _is_alive(code: Code) -> bool:
    return not code.used and code.tries < TRIES and timezone.now() - code.sent_at < LIFETIME


def _digest(value: str) -> str:
    return salted_hmac("support.codes", value, algorithm="sha256").hexdigest()
