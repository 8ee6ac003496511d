"""The DeBERTa as an int8 ONNX graph, built directly from its weights.

An exported and then quantised graph would need torch, and would share one activation scale among
all posts of a batch, so that a verdict depended on its neighbours. Here every token has its own
scale, and a batch holds windows of one length, so there is no padding either.
"""

from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from detector.models.transformer.weights import (
    INPUT_MEAN_SUFFIX,
    Weights,
    multiply_matrices,
    quantise_rows,
)

_GELU_FLOOR = np.float32(-0.17)


class _QuantisedTensor(NamedTuple):
    """Each token is `(codes - zero) * step * peak`, plus `centre` and `floor`."""

    codes: str
    peak: str
    step: np.float32
    zero: np.uint8
    centre: NDArray[np.float32] | None
    floor: np.float32 = np.float32(0)


def _compute_pair_peaks(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row's largest magnitude of one weight, or of the sum of a pair of neighbours.

    Without VNNI, x86 adds the products of such a pair in 16 bits. Scaling by this keeps the sum
    from overflowing, so every CPU can use its fastest kernel and gets the same integers.
    """
    pairs = np.add.reduceat(matrix, range(0, matrix.shape[1], 2), axis=1)
    return np.asarray(np.maximum(np.abs(matrix).max(axis=1), np.abs(pairs).max(axis=1)))


class _GraphBuilder:
    def __init__(self, config: dict[str, Any], weights: Weights) -> None:
        self.config, self.weights = config, weights
        self.hidden_size: int = config["hidden_size"]
        self.head_count: int = config["num_attention_heads"]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add_node(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.add_constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def add_constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64) if isinstance(value, int | list) else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def quantise(self, states: str, centre: NDArray[np.float32] | None = None) -> _QuantisedTensor:
        shifted = states if centre is None else self.add_node("Sub", states, centre)
        return self._to_uint8(shifted, self.add_node("Abs", shifted), 127, 128, centre)

    def quantise_gelu(self, states: str) -> _QuantisedTensor:
        """GELU has a floor, so all eight bits can encode the range above it."""
        shifted = self.add_node("Sub", states, _GELU_FLOOR)
        return self._to_uint8(shifted, shifted, 255, 0, None)._replace(floor=_GELU_FLOOR)

    def _to_uint8(
        self,
        states: str,
        magnitudes: str,
        step_count: int,
        zero: int,
        centre: NDArray[np.float32] | None,
    ) -> _QuantisedTensor:
        peak = self.add_node("Max", self.add_node("ReduceMax", magnitudes, [-1]), np.float32(1e-12))
        step, zero_point = np.float32(1 / step_count), np.uint8(zero)
        codes = self.add_node(
            "QuantizeLinear", self.add_node("Div", states, peak), step, zero_point
        )
        return _QuantisedTensor(codes, peak, step, zero_point, centre)

    def add_linear(self, inputs: _QuantisedTensor, layer: str) -> str:
        matrix, bias = self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]
        rows, scales = quantise_rows(matrix, _compute_pair_peaks(matrix))
        # The bias compensates for the offsets subtracted from the inputs.
        bias = bias + inputs.floor * scales * rows.sum(axis=1, dtype=np.float32)
        if inputs.centre is not None:
            bias = bias + multiply_matrices(matrix, inputs.centre)
        product = self.add_node(
            "MatMulIntegerToFloat",
            *(inputs.codes, rows.T, inputs.step, scales, inputs.zero),
            domain="com.microsoft",
        )
        return self.add_node("Add", self.add_node("Mul", product, inputs.peak), bias)

    def add_layer_norm(self, states: str, layer: str) -> str:
        weights = (self.weights[f"{layer}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.add_node(
            "LayerNormalization", states, *weights, epsilon=self.config["layer_norm_eps"]
        )

    def add_residual_norm(self, inputs: _QuantisedTensor, residual: str, layer: str) -> str:
        # As an Add, it would be fused into SkipLayerNormalization, whose CPU kernel is slower.
        return self.add_layer_norm(
            self.add_node("Sum", self.add_linear(inputs, f"{layer}.dense"), residual), layer
        )

    def add_embeddings(self, positions: str) -> str:
        rows, scales = quantise_rows(self.weights["embeddings.word_embeddings.weight"])
        words = self.add_node("Cast", self.add_node("Gather", rows, "ids"), to=TensorProto.FLOAT)
        words = self.add_node("Mul", words, self.add_node("Gather", scales[:, None], "ids"))
        position_embeddings = self.add_node(
            "Gather", self.weights["embeddings.position_embeddings.weight"], positions
        )
        return self.add_layer_norm(self.add_node("Add", words, position_embeddings), "embeddings")

    def add_relative_positions(self, positions: str) -> str:
        """For each post, head, query and key, the row of the relative embeddings to use."""
        span = self.config["max_relative_positions"]
        offset = self.add_node("Sub", self.add_node("Unsqueeze", positions, [1]), positions)
        rows = self.add_node("Clip", self.add_node("Add", offset, span), 0, 2 * span - 1)
        shape = self.add_node(
            "Concat", self.add_node("Shape", "ids", end=1), [self.head_count, 1, 1], axis=0
        )
        return self.add_node("Expand", rows, shape)

    def add_attention(self, states: str, distances: str, layer: str) -> str:
        quantised = self.quantise(
            states, self.weights.get(f"{layer}.query_proj{INPUT_MEAN_SUFFIX}")
        )

        def split_heads(name: str) -> str:
            projected = self.add_linear(quantised, f"{layer}.{name}")
            split = self.add_node("Reshape", projected, [0, 0, self.head_count, -1])
            return self.add_node("Transpose", split, perm=[0, 2, 1, 3])

        scale = float((3 * self.hidden_size / self.head_count) ** -0.5)

        def score_positions(content: str, name: str, rows: str) -> str:
            table = self.weights["encoder.rel_embeddings.weight"]
            table = multiply_matrices(table, self.weights[f"{layer}.{name}.weight"].T)
            table = (table + self.weights[f"{layer}.{name}.bias"]) * np.float32(scale)
            table = table.reshape(len(table), self.head_count, -1).transpose(1, 2, 0)
            return self.add_node(
                "GatherElements", self.add_node("MatMul", content, table), rows, axis=-1
            )

        query, key = split_heads("query_proj"), split_heads("key_proj")
        scores = self.add_node(
            "FusedMatMul", query, key, alpha=scale, transB=1, domain="com.microsoft"
        )
        if self.weights[f"{layer}.pos_key_proj.weight"].any():  # still zero in a frozen layer
            transpose_attributes = {"perm": [0, 1, 3, 2]}
            to_position = score_positions(query, "pos_key_proj", distances)
            transposed_distances = self.add_node("Transpose", distances, **transpose_attributes)
            to_content = score_positions(key, "pos_query_proj", transposed_distances)
            scores = self.add_node(
                "Sum",
                scores,
                to_position,
                self.add_node("Transpose", to_content, **transpose_attributes),
            )
        context = self.add_node(
            "MatMul", self.add_node("Softmax", scores, axis=-1), split_heads("value_proj")
        )
        return self.add_node(
            "Reshape", self.add_node("Transpose", context, perm=[0, 2, 1, 3]), [0, 0, -1]
        )

    def add_encoder_layer(self, states: str, distances: str, layer: str) -> str:
        attended = self.add_attention(states, distances, f"{layer}.attention.self")
        states = self.add_residual_norm(
            self.quantise(attended), states, f"{layer}.attention.output"
        )
        intermediate_layer = f"{layer}.intermediate.dense"
        intermediate = self.add_linear(
            self.quantise(states, self.weights.get(intermediate_layer + INPUT_MEAN_SUFFIX)),
            intermediate_layer,
        )
        intermediate = self.add_node("Gelu", intermediate, domain="com.microsoft")
        return self.add_residual_norm(self.quantise_gelu(intermediate), states, f"{layer}.output")


def build_graph(config: dict[str, Any], weights: Weights) -> bytes:
    """Return the serialised graph of the encoder `config` with `weights`.

    Its input is `ids` (windows x tokens); its outputs are the head's, and the hidden states' mean
    over tokens and layers.
    """
    graph = _GraphBuilder(config, weights)
    positions = graph.add_node(
        "Range", 0, graph.add_node("Gather", graph.add_node("Shape", "ids"), 1), 1
    )
    states, distances = graph.add_embeddings(positions), graph.add_relative_positions(positions)
    layers = []
    for index in range(config["num_hidden_layers"]):
        states = graph.add_encoder_layer(states, distances, f"encoder.layer.{index}")
        layers.append(states)
    # Sums round differently for different batch sizes, so these run in double precision.
    last_mean, mean = (
        graph.add_node(
            "ReduceMean", graph.add_node("Cast", tensor, to=TensorProto.DOUBLE), [1], keepdims=0
        )
        for tensor in (states, graph.add_node("Mean", *layers))
    )
    head = graph.add_node("MatMul", last_mean, weights["head.weight"].T.astype(np.float64))
    outputs = graph.add_node(
        "Add", graph.add_node("Cast", head, to=TensorProto.FLOAT), weights["head.bias"]
    )
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "deberta",
            [helper.make_tensor_value_info("ids", TensorProto.INT64, ["windows", "tokens"])],
            [
                helper.make_tensor_value_info(outputs, TensorProto.FLOAT, None),
                helper.make_tensor_value_info(mean, TensorProto.DOUBLE, None),
            ],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())
