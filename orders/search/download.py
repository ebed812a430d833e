"""Fetches a model's file from Hugging Face, in limited time."""

import json
import sys

from orders.deadlines import finish

SECONDS = 300  # for one file. The default models' largest is 91 MB.
SCRIPT = """
import json, os, sys
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
from huggingface_hub import hf_hub_download
try:
    print(hf_hub_download(**json.loads(sys.argv[1])))
except Exception as error:
    print(error)
    sys.exit(1)
"""


def download(**arguments: str | None) -> str:
    """Takes the arguments of `hf_hub_download`, and returns the file's path.

    It runs in a process of its own, because only killing that stops the library's native downloader.
    """
    import anyio

    command = [sys.executable, "-P", "-X", "utf8", "-c", SCRIPT, json.dumps(arguments)]
    done = finish(anyio.run_process(command, check=False), SECONDS)
    said = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        raise OSError(said or f"The download ended with status {done.returncode}.")
    return said.splitlines()[-1]
