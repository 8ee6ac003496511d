"""The CPU engine: ONNX Runtime on int8 weights, with one single-threaded worker per core."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from detector.common.cores import count_available_cores
from detector.common.files import compute_sha256
from detector.common.statistics import FloatArray
from detector.models.onnx_session import create_onnx_session
from detector.models.transformer.graph_cache import cache_graph, find_cached_graph
from detector.models.transformer.weights import Weights

_BATCH_TOKENS = 256  # keeps a batch's activations in the core's own cache
_EXECUTOR = ThreadPoolExecutor(count_available_cores(), "fintweet")
# A change to any of these invalidates the cached graphs.
_BUILDER_FILENAMES = ("onnx_graph.py", "weights.py", "bert_to_deberta.py")


class OnnxEngine:
    """Runs the graph of `onnx_graph.build_graph`."""

    def __init__(
        self, fingerprint: str, config: dict[str, Any], load_weights: Callable[[], Weights]
    ) -> None:
        """Load the graph cached for `fingerprint`, or build it from `config` and `load_weights`."""
        sources = (Path(__file__).with_name(name).read_bytes() for name in _BUILDER_FILENAMES)
        key = f"{fingerprint}-{compute_sha256(b''.join(sources))[:8]}"
        graph: Path | bytes | None = find_cached_graph(key)
        if graph is None:
            from detector.models.transformer.onnx_graph import build_graph

            graph = build_graph(config, load_weights())
            cache_graph(key, graph)
        self._session = create_onnx_session(graph)

    def compute_outputs(self, rows: Sequence[Sequence[int]], pooled: bool = False) -> FloatArray:
        """Return the head's outputs for `rows` of token ids, then pooled states if `pooled`."""
        indices_by_length = defaultdict(list)
        for index, row in enumerate(rows):
            indices_by_length[len(row)].append(index)
        batches = [
            indices[start : start + batch_size]
            for length, indices in sorted(indices_by_length.items(), reverse=True)
            for batch_size in [max(1, _BATCH_TOKENS // length)]
            for start in range(0, len(indices), batch_size)
        ]

        def run_batch(batch: list[int]) -> Any:
            ids = np.array([rows[index] for index in batch], dtype=np.int64)
            head_outputs, pooled_states = self._session.run(None, {"ids": ids})
            return np.hstack([head_outputs, pooled_states]) if pooled else head_outputs

        outputs = np.concatenate(list(_EXECUTOR.map(run_batch, batches)), dtype=np.float64)
        return outputs[np.argsort(np.concatenate(batches))]
