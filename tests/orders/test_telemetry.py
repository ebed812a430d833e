"""The runtime behind the local models reports nothing about a shop's server."""

import os
import subprocess
import sys

from orders.search.encoder import find_file

OPEN = "import sys; from orders.search.encoder import open_model; open_model(sys.argv[1])"


def test_running_a_model_leaves_no_device_id_and_no_events_to_send(tmp_path, settings):
    model = find_file(settings.ENCODER, "onnx/model_quantized.onnx")
    # Nothing is inherited, because the runtime keeps quiet by itself on some CI services.
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-c", OPEN, model], env=env, check=True)
    assert list(tmp_path.rglob("*")) == []
