"""Runs calls at the same moment."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection

STUCK = 30  # seconds


def together(*jobs):
    def run(job):
        try:
            return job()
        finally:
            connection.close()

    connection.close()  # twenty threads need PostgreSQL's whole pool
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))
