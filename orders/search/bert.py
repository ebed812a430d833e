"""Builds an int8 ONNX graph from a BERT model's safetensors, for models published in no other form."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

INPUTS = ("input_ids", "token_type_ids")
FUSED = "com.microsoft"  # ONNX Runtime's own operators


class Graph:
    """Each method adds a step, and returns the name of its result."""

    def __init__(self, stored: Any, epsilon: float) -> None:
        self.stored, self.epsilon = stored, epsilon
        self.names = {key.removeprefix("bert."): key for key in stored.keys()}  # noqa: SIM118
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def weight(self, name: str) -> Any:
        return self.stored.get_tensor(self.names[name]).astype(np.float32, copy=False)

    def step(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"step{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def look_up(self, name: str, ids: str) -> str:
        table = self.weight(f"embeddings.{name}_embeddings.weight").astype(np.float16)
        return self.step("Cast", self.step("Gather", table, ids), to=TensorProto.FLOAT)

    def linear(self, name: str, given: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        # Seven bits, because eight overflow on processors without VNNI.
        scale = np.abs(matrix).max(axis=0).clip(1e-8) / 63
        rounded, bias = np.round(matrix / scale).astype(np.int8), self.weight(f"{name}.bias")
        return self.step("DynamicQuantizeMatMul", given, rounded, scale, "", bias, domain=FUSED)

    def norm(self, name: str, first: str, second: str) -> str:
        weights = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self.step("Add", first, second)
        return self.step("LayerNormalization", total, *weights, epsilon=self.epsilon)

    def layer(self, at: str, given: str, heads: int) -> str:
        parts = [self.linear(f"{at}.attention.self.{p}", given) for p in ("query", "key", "value")]
        mixed = self.step("MultiHeadAttention", *parts, num_heads=heads, domain=FUSED)
        mixed = self.linear(f"{at}.attention.output.dense", mixed)
        given = self.norm(f"{at}.attention.output", given, mixed)
        wide = self.step("Gelu", self.linear(f"{at}.intermediate.dense", given), domain=FUSED)
        return self.norm(f"{at}.output", given, self.linear(f"{at}.output.dense", wide))

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def build_model(config_file: Path, weights_file: Path) -> bytes:
    """The model takes unpadded texts. It gives its classifier's scores, or else each token's vector."""
    config = json.loads(config_file.read_text("utf-8"))
    graph = Graph(safe_open(weights_file, "numpy"), config["layer_norm_eps"])
    length = graph.step("Squeeze", graph.step("Shape", INPUTS[0], start=1))
    places = graph.look_up("position", graph.step("Range", np.int64(0), length, np.int64(1)))
    words = graph.step("Add", *map(graph.look_up, ("word", "token_type"), INPUTS))
    result = graph.norm("embeddings", words, places)
    for number in range(config["num_hidden_layers"]):
        result = graph.layer(f"encoder.layer.{number}", result, config["num_attention_heads"])
    if "classifier.weight" in graph.names:
        first = graph.step("Gather", result, np.int64(0), axis=1)
        result = graph.linear("classifier", graph.step("Tanh", graph.linear("pooler.dense", first)))
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, [None, None]) for n in INPUTS]
    output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
