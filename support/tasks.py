from functools import partial
from uuid import UUID

from celery import shared_task

from orders.jobs import one_at_a_time
from support.agent.seats import seats
from support.agent.worker import work_on
from support.channels.email import outbox, unread
from support.conversations import overdue, sweeper
from support.identity import code_mail
from support.notices import failed_refunds


@shared_task(name="support.take_turn")
def take_turn(conversation_id: str) -> None:
    work = partial(work_on, UUID(conversation_id))
    if not seats.run_if_free(conversation_id, work) and not work(seated=False):
        seats.run_in_turn(conversation_id, work)


@shared_task(name="support.sweep")
def sweep() -> None:
    overdue.hand_off_overdue()
    sweeper.sweep()


@shared_task(name="support.follow_up")
@one_at_a_time
def follow_up() -> None:
    sweeper.follow_up()


@shared_task(name="support.recheck_refunds")
@one_at_a_time
def recheck_refunds() -> None:
    failed_refunds.recheck_refunds()


@shared_task(name="support.send_mail")
@one_at_a_time
def send_mail() -> None:
    mail_codes()  # any whose wake-up was lost, or that is to be tried again
    outbox.send_queued()


@shared_task(name="support.mail_codes")
@one_at_a_time
def mail_codes() -> None:
    code_mail.mail_codes()


@shared_task(name="support.mail_unread")
def mail_unread() -> None:
    unread.mail_unread()
