"""The `transformer` model kind."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from tokenizers import Tokenizer

from detector.common.statistics import FloatArray
from detector.models.classifier import Classifier, Scores
from detector.models.manifest import ModelDirectory
from detector.models.transformer.base_download import get_verified_base_path
from detector.models.transformer.bert_to_deberta import convert_to_deberta_weights
from detector.models.transformer.devices import lock_device, select_device
from detector.models.transformer.weights import Weights, load_weights, merge_adapters
from detector.models.transformer.windows import WindowTokenizer

if TYPE_CHECKING:
    from detector.models.transformer.onnx_engine import OnnxEngine
    from detector.models.transformer.torch_engine import TorchEngine


@dataclass(frozen=True)
class _TransformerSettings:
    encoder: dict[str, Any]
    head: Literal["mean", "bcav"]
    window: int
    onnx: bool


class TransformerClassifier(Classifier):
    """Engines load on first use: a cascade may never run its second stage, nor import torch."""

    def __init__(self, directory: ModelDirectory, device: str, int8: bool = True) -> None:
        """Read the tokenizer from `directory`. With `int8`, a CPU `device` runs the ONNX graph."""
        self._directory, self._device = directory, device
        self._settings = directory.parse_settings(_TransformerSettings)
        self._uses_onnx = int8 and device == "cpu" and self._settings.onnx
        self.windower = WindowTokenizer(
            Tokenizer.from_file(str(directory.path / "tokenizer.json")), self._settings.window
        )
        self._onnx_engine: OnnxEngine | None = None
        self._torch_engine: TorchEngine | None = None
        self._onnx_lock, self._torch_lock = threading.Lock(), threading.Lock()

    @classmethod
    def load(cls, directory: ModelDirectory, device: str | None, int8: bool) -> Self:
        """Load `directory`, with `device` and `int8` as for `load_classifier`."""
        return cls(directory, select_device(device), int8)

    @property
    def device(self) -> str:
        """The device's display name."""
        return "CPU (int8)" if self._uses_onnx else self._device.upper()

    @property
    def transformer(self) -> Self:
        """This classifier, which offers gradients and pooled states."""
        return self

    def predict(self, texts: Sequence[str]) -> Scores:
        """Score normalised `texts`."""
        return Scores.from_outputs(self._compute_outputs(texts, pooled=False))

    def predict_with_states(self, texts: Sequence[str]) -> tuple[Scores, FloatArray]:
        """Return `predict(texts)`, and each text's mean hidden state over tokens and layers.

        The last layer alone keeps too little of a post's style to adapt the model on.
        """
        outputs = self._compute_outputs(texts, pooled=True)
        class_count = len(self._directory.classes)
        return Scores.from_outputs(outputs[:, :class_count]), outputs[:, class_count:]

    @contextmanager
    def acquire_torch_engine(self) -> Iterator[TorchEngine]:
        """Yield the PyTorch engine. Keep all work on its tensors inside the block."""
        with lock_device(self._device):
            with self._torch_lock:
                if self._torch_engine is None:
                    from detector.models.transformer.torch_engine import TorchEngine

                    config, head = self._settings.encoder, self._settings.head
                    weights = self._load_weights()
                    self._torch_engine = TorchEngine(config, head, weights, self._device)
            yield self._torch_engine

    def _compute_outputs(self, texts: Sequence[str], pooled: bool) -> FloatArray:
        windows = self.windower.split_windows(texts)
        rows = [window.ids for window in windows]
        if self._uses_onnx:
            window_outputs = self._get_onnx_engine().compute_outputs(rows, pooled)
        else:
            with self.acquire_torch_engine() as engine:
                window_outputs = engine.compute_outputs(rows, pooled)
        weighted_outputs = window_outputs * np.array([[window.share] for window in windows])
        outputs = np.zeros((len(texts), weighted_outputs.shape[1]))
        np.add.at(outputs, [window.post for window in windows], weighted_outputs)
        return outputs

    def _get_onnx_engine(self) -> OnnxEngine:
        with self._onnx_lock:
            if self._onnx_engine is None:
                from detector.models.transformer.onnx_engine import OnnxEngine

                self._onnx_engine = OnnxEngine(
                    self._directory.fingerprint, self._settings.encoder, self._load_weights
                )
            return self._onnx_engine

    def _load_weights(self) -> Weights:
        trained_weights = load_weights(self._directory.path / "weights.safetensors")
        if (base := self._directory.base) is None:
            return trained_weights
        base_weights = convert_to_deberta_weights(
            load_weights(get_verified_base_path(base)), base.model_type, self._settings.window
        )
        return merge_adapters(base_weights, trained_weights)
