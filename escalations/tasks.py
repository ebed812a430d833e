from celery import shared_task

from escalations import assist, sweeper


@shared_task(name="escalations.sweep")
def sweep() -> None:
    sweeper.sweep()


@shared_task(name="escalations.write_briefs")
def write_briefs(case_id: int) -> None:
    assist.write_briefs(case_id)
