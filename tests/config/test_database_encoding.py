import os

import psycopg
import pytest

from tests.servers import POSTGRES, environment, run


@pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL")
def test_a_database_that_cannot_hold_every_name_is_refused_before_it_is_used(tmp_path):
    name = f"counterhand_ascii_{os.getpid()}"
    url = f"{POSTGRES.rpartition('/')[0]}/{name}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
        try:
            env = environment(tmp_path) | {"DATABASE_URL": url}
            done = run("set_mode", "full", env=env, check=False)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
    assert (done.returncode, "createdb --encoding=UTF8" in done.stderr) == (1, True)
