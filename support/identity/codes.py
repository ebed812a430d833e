"""One-time codes. Only a keyed hash is stored, and the digits never reach the transcript.

Anyone can ask for a code to any address, so a count by address never refuses one. Past the first
count, codes are too long to guess. Past the second, one mail serves all who ask for a while.
"""

import re
from datetime import timedelta

from celery import current_app
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from audit.database.commits import after_commit
from audit.trail.events import SYSTEM
from orders.prose import join_sentences
from orders.records import Customer
from support.conversations.changes import add_message, customer_of, note
from support.conversations.handoff import Handoff, Trigger, hand_off
from support.conversations.replies import Reply
from support.identity.verification import Identity, bind_identity
from support.models import Code, Conversation, Proof

TRIES = 3
LIFETIME = timedelta(minutes=10)
REPEAT = timedelta(seconds=20)  # a page that asks again this soon has sent its form twice
SHORT, LONG = 6, 12  # digits. With 13, one could be masked as a card number.
# In an hour.
PER_ASKER = 5
SHORT_PER_ADDRESS = 5
UNSHARED_PER_ADDRESS = 30
IDLE_LIMIT = timedelta(minutes=30)
MASK = "••••••"
DIGITS = re.compile(
    r"(?P<order>(?:order|订单)\W{0,2}|#)?(?<!\d)(?P<code>"
    r"\d{12}|(?<!\d[ -])(?:\d{6}[ -]\d{6}|\d{4}(?:[ -]\d{4}){2}|\d{3}(?:[ -]\d{3}){3})(?![ -]\d)"
    r"|\d{6}|(?<!\d[ -])\d{3}[ -]\d{3}(?![ -]\d))(?!\d)",  # not a part of a phone number
    re.I,
)


def can_send_codes() -> bool:
    return bool(settings.MAIL_IS_SET_UP)


def asked_by(conversation: Conversation, browser: str = "") -> QuerySet[Code]:
    """The codes asked for in the chat, or by one browser on the page behind an e-mailed link."""
    return conversation.codes.filter(browser=browser).order_by("id")


def send_code(
    conversation: Conversation, email: str, customer: Customer | None, browser: str = ""
) -> Reply:
    """The answer is the same whether or not the address has an account."""
    known = bool(conversation.context.customer)
    hour_ago = timezone.now() - timedelta(hours=1)
    earlier = asked_by(conversation, browser)
    last = earlier.last() if browser else None
    if last and not last.tries and abs(timezone.now() - last.sent_at) < REPEAT:
        return _prompt(last, known=known)  # a second code would end the one that is on its way
    if earlier.filter(sent_at__gt=hour_ago).count() >= PER_ASKER:
        lead = _("That's as many codes as I can send in an hour. A person can still help you.")
        return Reply(lead=lead, choices=[_("Talk to a person")])
    # Guests are counted apart, so that a stranger cannot lengthen a signed-in customer's codes.
    budget = _digest(f"{known}:{email.lower()}")
    count = Code.objects.filter(budget=budget, sent_at__gt=hour_ago).count()
    earlier.filter(unsent=True, mail_tries__gt=0).update(unsent=False)  # it would come too late
    code = conversation.codes.create(
        customer=customer.model_dump(mode="json") if customer else None,
        unsent=customer is not None,
        browser=browser,
        budget=budget,
        length=SHORT if count < SHORT_PER_ADDRESS else LONG,
        shared=count >= UNSHARED_PER_ADDRESS,
    )
    note("identity.code_sent", conversation, customer_of(conversation), personal={"to": email})
    # If this is lost, the periodic job finds the code.
    after_commit(current_app.send_task, "support.mail_codes", retry=False)
    return _prompt(code, known=known)


def _prompt(code: Code, *, known: bool) -> Reply:
    if known:
        lead = _(
            "To be sure it's you, I've e-mailed a %(length)s-digit code to the address on your "
            "account."
        )
    else:
        lead = _("If we know that address, a %(length)s-digit code is on its way to it.")
    sentences = [lead % {"length": code.length}, _("Type it here to carry on.")]
    if code.shared:
        sentences.append(_("Use the newest e-mail, even if it came a few minutes ago."))
    return Reply(
        lead=join_sentences(*sentences),
        form="code",
        digits=code.length,
        choices=[_("Send a new code"), _("I can't get the code")],
    )


def take_code(conversation: Conversation, text: str) -> tuple[str, str | None]:
    """The text with anything that may be a code masked, and the digits if they are a try."""
    matches = list(DIGITS.finditer(text))
    codes = list(asked_by(conversation)) if matches else []
    if not codes:
        return text, None
    # Once a code has lapsed, any other digits are a postcode or an order number again.
    last, attempt = codes[-1], None
    live = is_alive(last)
    for match in matches:
        digits = re.sub(r"\D", "", match["code"])
        sent = [code for code in codes if _looks_sent(code, digits)]
        too_late = not live and not last.used and last in sent
        # Masking only the right digits would let a message test hundreds of guesses at once.
        if too_late or (live and not match["order"] and _could_be(last, match["code"])):
            attempt = attempt or digits[: last.length]
        elif not any(code != last or not live for code in sent):
            continue
        text = text.replace(match["code"], MASK)
    return text, attempt


def _looks_sent(code: Code, digits: str) -> bool:
    """A shared code still works elsewhere, so masking only its own digits would test guesses."""
    if code.shared:
        return not code.used and len(digits) == code.length
    return _is_right(code, digits)


def _could_be(code: Code, typed: str) -> bool:
    """Each of the numbers in it is as long as the code, or all of them together are."""
    numbers = re.findall(r"\d+", typed)
    return code.length in (len(numbers[0]), len("".join(numbers)))


def try_code(conversation: Conversation, code: Code, digits: str) -> bool:
    """Spends one of its tries. The right digits identify the customer."""
    now, alive = timezone.now(), is_alive(code)
    code.used = alive and _is_right(code, digits) and bool(code.customer)
    code.tries += alive
    code.save(update_fields=["used", "tries"])
    if not code.used:
        note("identity.code_refused", conversation, customer_of(conversation), tries=code.tries)
        return False
    if code.shared:  # it too works only once
        shared_with(code).filter(digest=digest_of(code, digits)).update(digest="")
    customer = Customer.model_validate(code.customer)
    bind_identity(conversation, Identity(customer, Proof.CODE, now, now + IDLE_LIMIT))
    add_message(conversation, SYSTEM, _("Thanks, you're verified."))
    conversation.resume = True
    return True


def repeats_code(code: Code, digits: str) -> bool:
    """Return whether these digits have just used the code. Asking spends a try, as any guess does."""
    if not code.used or code.tries > TRIES or timezone.now() - code.sent_at >= LIFETIME:
        return False
    code.tries += 1
    code.save(update_fields=["tries"])
    return _is_right(code, digits)


def check_code(conversation: Conversation, digits: str) -> None:
    """Answers a code that was typed in the chat."""
    code = asked_by(conversation).latest("id")
    alive = is_alive(code)
    if try_code(conversation, code, digits):
        return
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


def is_alive(code: Code) -> bool:
    return not code.used and code.tries < TRIES and timezone.now() - code.sent_at < LIFETIME


def shared_with(code: Code) -> QuerySet[Code]:
    """The shared codes of its address that have digits, and have not expired."""
    recent = Code.objects.filter(sent_at__gt=timezone.now() - LIFETIME)
    return recent.filter(budget=code.budget, shared=True).exclude(digest="")


def digest_of(code: Code, digits: str) -> str:
    return _digest(f"{code.budget if code.shared else code.conversation_id}:{digits}")


def _is_right(code: Code, digits: str) -> bool:
    digest = digest_of(code, digits)
    if code.shared:
        return shared_with(code).filter(digest=digest).exists()
    return constant_time_compare(code.digest, digest)


def _digest(value: str) -> str:
    return salted_hmac("support.codes", value, algorithm="sha256").hexdigest()
