"""A published detector from the hub, unmodified, behind the classifier protocol."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import pipeline

from detector.common.exceptions import ModelError
from detector.models.classifier import Classifier, Scores
from detector.models.transformer.devices import select_device


class OpenDetector(Classifier):
    """The hub's classifier `name`, whose labels are `Fake` and `Real`, on `device`."""

    def __init__(self, name: str, device: str | None) -> None:
        self._device = select_device(device)
        try:
            self._pipeline: Any = pipeline("text-classification", name, device=self._device)
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise ModelError(f"The detector {name} could not be loaded: {cause}") from error

    @property
    def device(self) -> str:
        """The PyTorch device that it runs on."""
        return self._device

    @property
    def size(self) -> int:
        """Bytes of weights."""
        return int(self._pipeline.model.get_memory_footprint())

    def predict(self, texts: Sequence[str]) -> Scores:
        """Return the log-odds of `Fake` for `texts`."""
        order = np.argsort([len(text) for text in texts], kind="stable")
        answers = self._pipeline(
            [texts[index] for index in order.tolist()],
            batch_size=32,
            truncation=True,
            top_k=None,
            function_to_apply="none",
        )
        logits = [{entry["label"]: entry["score"] for entry in answer} for answer in answers]
        outputs = np.array([[logit["Fake"] - logit["Real"], 0.0] for logit in logits])
        return Scores.from_outputs(outputs[np.argsort(order)])
