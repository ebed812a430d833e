import threading
import time
from datetime import UTC, datetime

from celery import Celery
from celery.beat import Scheduler, Service
from celery.schedules import schedule
from django.conf import settings

# A customer's request waits while its wake-up is sent. By default that is six seconds if Redis is
# down, and for ever if it is silent. The sweeper makes up for a lost one.
IMPATIENT = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 2}

app = Celery("counterhand", broker_transport_options=IMPATIENT)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()  # for every thread, not only this one


def start_periodic_jobs() -> None:
    """They run by elapsed time. By the clock, they would stop for as long as it was set back."""
    app.conf.beat_schedule = {
        task: {
            "task": task,
            "schedule": schedule(seconds, nowfun=_steady_time),
            "options": {"expires": seconds},
        }
        for task, seconds in settings.PERIODIC_JOBS.items()
    }
    clock = Service(app, max_interval=1, scheduler_cls=Scheduler)
    threading.Thread(target=clock.start, name="clock", daemon=True).start()


def _steady_time() -> datetime:
    return datetime.fromtimestamp(time.monotonic(), UTC)
