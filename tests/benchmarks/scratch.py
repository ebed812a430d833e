"""Importing this starts Django on an empty scratch database, for a benchmark run as a script."""

import os

import django
from django.core.management import call_command

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
os.environ.pop("COUNTERHAND_TEST_DATABASE_URL", None)
django.setup()
call_command("migrate", verbosity=0)
