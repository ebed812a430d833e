from functools import partial

from celery import shared_task

from escalations.inbox import assist
from escalations.quality import days, outages, spending
from escalations.queue import sweeper
from support.agent.seats import seats


@shared_task(name="escalations.sweep")
def sweep() -> None:
    sweeper.sweep()
    outages.tell_supervisors()
    spending.warn_supervisors()


@shared_task(name="escalations.store_days")
def store_days() -> None:
    days.store_days()


@shared_task(name="escalations.write_briefs")
def write_briefs(case_id: int) -> None:
    seats.run_in_turn(case_id, partial(assist.write_briefs, case_id))
