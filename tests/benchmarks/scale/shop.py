"""One size of shop, in a process of its own: MESSAGES PRODUCTS. Each line of input names a tour."""

import json
import logging
import os
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

from django.conf import settings  # noqa: E402
from django.db import connection  # noqa: E402

from audit.management.base import migrate  # noqa: E402
from audit.models import Event  # noqa: E402
from audit.trail.sealer import seal_events  # noqa: E402
from orders.models import Line, Product  # noqa: E402
from support.models import Message  # noqa: E402
from tests.benchmarks.scale import copying, seed  # noqa: E402
from tests.benchmarks.scale.admin_tour import AdminTour  # noqa: E402
from tests.benchmarks.scale.stopwatch import Stopwatch  # noqa: E402
from tests.benchmarks.scale.tour import Tour  # noqa: E402

COUNTED = {"messages": Message, "audit events": Event, "order lines": Line, "products": Product}


def build(messages, products):
    migrate()
    seed.plant()
    copying.multiply(messages, products)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have done
    seal_events()
    return {name: model.objects.count() for name, model in COUNTED.items()}


def answer(value):
    print(json.dumps(value), flush=True)


def give_tours(counts):
    watch = Stopwatch()
    pages = AdminTour(watch)
    tours = {"everything": Tour(watch, pages.owner).parts + pages.parts, "verify": [pages.verify]}
    session = pages.owner.cookies[settings.SESSION_COOKIE_NAME].value
    answer({"counts": counts, "session": session})
    for line in sys.stdin:
        for part in tours[line.strip()]:
            with watch.part(part.__name__):
                part()
        answer({"times": watch.times, "routes": [*watch.routes], "failures": [*watch.failures]})


settings.ALLOWED_HOSTS.append("testserver")
settings.METRICS_TOKEN = "m"
settings.MAIL_IS_SET_UP = True
settings.EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
logging.disable(logging.ERROR)  # some refusals are asked for
if __name__ == "__main__":
    give_tours(build(*map(int, sys.argv[1:])))
