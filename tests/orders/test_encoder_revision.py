"""The encoder's files come from one commit, whatever becomes of its repository's main branch."""

import os
import subprocess
import sys

import pytest

from tests.loopback import Loopback, QuietHandler

DEFAULT, PINNED = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
LOAD = "import sys; from orders.search.encoder import Encoder; Encoder(sys.argv[1])"


class Hub(QuietHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.send_error(404)


@pytest.mark.parametrize(("name", "revision"), [(DEFAULT, PINNED), (f"{DEFAULT}@v2", "v2")])
def test_the_encoder_is_fetched_at_its_revision_though_another_is_cached(tmp_path, name, revision):
    cache = tmp_path / f"models--{DEFAULT.replace('/', '--')}"
    moved = {"refs/main": "a" * 40, f"snapshots/{'a' * 40}/onnx/model_quantized.onnx": "other"}
    for path, text in moved.items():
        (cache / path).parent.mkdir(parents=True)
        (cache / path).write_text(text)
    with Loopback(Hub) as hub:
        hub.asked = []
        env = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "0"}
        subprocess.run(
            [sys.executable, "-c", LOAD, name], env=os.environ | env, capture_output=True
        )
    assert set(hub.asked) == {f"/{DEFAULT}/resolve/{revision}/onnx/model_quantized.onnx"}
