"""Importing this starts Django with the tests' settings, for a benchmark that runs servers."""

import os

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
