"""Runs a command in the test's own process."""

import io

from django.core.management import call_command


def run(*arguments):
    call_command(*arguments, stdout=(said := io.StringIO()))
    return said.getvalue()
