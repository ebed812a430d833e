"""Times a command from outside, with the most memory that it used."""

import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryFile

from tests.servers import COUNTERHAND

SCRIPT = {"id": "a", "customer": "c1", "turns": ["cancel order 1002", {"confirm": True}]}


def time_commands(env, store):
    folder = Path(env["COUNTERHAND_DATA_DIR"])
    (folder / "store.json").write_text(json.dumps(store))
    (folder / "script.jsonl").write_text(json.dumps(SCRIPT))
    (folder / "help.md").write_text("# Gift wrap\n\nWe wrap any order for two dollars.\n")
    commands = [
        ["check"],
        ["set_mode", "full"],
        ["create_token", "robot", "--role", "shop"],
        ["import_data", "help.md"],
        ["simulate", "script.jsonl", "--store", "store.json"],
        ["tool_reference"],
        ["unlock_account", "robot"],
        ["export_checkpoint"],
        ["verify_audit"],
        ["export_audit"],
        ["export_customer", "shopper2", "shopper2.zip"],
        ["erase_customer", "shopper1"],
        *([] if env["DATABASE_URL"] else [["backup", "backup.tar"]]),
    ]
    return {command[0]: _run(command, env, folder) for command in commands}


def _run(arguments, env, folder):
    """Seconds, and megabytes."""
    with TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [COUNTERHAND, *arguments], env=env, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        errors.seek(0)
        assert process.returncode == 0, errors.read()
    return time.perf_counter() - started, usage.ru_maxrss / 1024
