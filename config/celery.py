from celery import Celery

# A customer's request waits while its wake-up is sent. By default that is six seconds if Redis is
# down, and for ever if it is silent. The sweeper makes up for a lost one.
IMPATIENT = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 2}

app = Celery("counterhand", broker_transport_options=IMPATIENT)
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()  # for every thread, not only this one
