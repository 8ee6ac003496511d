import hashlib
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from fakes import KeywordClassifier

from detector.common.exceptions import ModelError
from detector.common.paths import MODELS_DIRECTORY
from detector.models.manifest import SHIPPED_MODELS, ModelDirectory
from detector.models.registry import CLASSIFIER_CLASSES, load_classifier
from detector.models.transformer import torch_engine
from detector.models.transformer.deberta import TransformerClassifier


class LoadableKeywordClassifier(KeywordClassifier):
    @classmethod
    def load(cls, directory, device, int8):
        return cls()


def test_new_kind_needs_one_registry_entry(monkeypatch):
    directory = replace(ModelDirectory.open("baseline"), kind="keyword")
    with pytest.raises(ModelError, match="unknown kind, keyword"):
        load_classifier(directory)
    monkeypatch.setitem(CLASSIFIER_CLASSES, "keyword", f"{__name__}:LoadableKeywordClassifier")
    (stage,) = load_classifier(directory).stages
    assert (stage.predict(["delve"]).ai.tolist(), stage.transformer) == ([3.0], None)


@pytest.mark.parametrize("name", SHIPPED_MODELS)
def test_validation_preserves_the_manifest_and_fingerprint(name, tmp_path):
    stored = json.loads((MODELS_DIRECTORY / name / "model.json").read_bytes())
    identity = json.dumps(
        [stored[key] for key in ("classes", "checksums", "settings")], sort_keys=True
    )
    directory = ModelDirectory.open(name)
    assert directory.fingerprint == hashlib.sha256(identity.encode()).hexdigest()[:16]
    replace(directory, path=tmp_path).write_manifest()
    assert (tmp_path / "model.json").read_bytes() == (directory.path / "model.json").read_bytes()


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"classes": "human"}, "classes cannot be 'human'"),
        ({"colour": "red"}, "colour is an unknown key"),
        ({"settings": {"cascade": {"gate": 1}}}, "cascade.first_stage is missing"),
        ({"kind": "classical", "settings": {"features": ["x"]}}, r"features\[0\] cannot be 'x'"),
        ({"kind": "transformer"}, "encoder is missing"),
    ],
)
def test_invalid_manifest_error_names_the_key(tmp_path, changes, expected_message):
    path = shutil.copytree(MODELS_DIRECTORY / "baseline", tmp_path / "mine") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))
    with pytest.raises(ModelError, match=f"mine is damaged: .*{expected_message}"):
        load_classifier(ModelDirectory.open(path.parent), "cpu")


def test_both_engines_pool_the_same_states(examples):
    texts = [*examples[:4], " ".join(examples[:12])]  # the last spans several windows
    centred_states = []
    for int8 in (True, False):
        transformer = load_classifier(ModelDirectory.open("fast"), "cpu", int8).transformer
        scores, states = transformer.predict_with_states(texts)
        assert scores.ai.tolist() == transformer.predict(texts).ai.tolist()
        assert states.shape == (5, 384)
        centred_states.append(states - states.mean(axis=0))
    int8_states, float_states = centred_states
    assert np.linalg.norm(int8_states - float_states) < 0.1 * np.linalg.norm(float_states)


@pytest.mark.parametrize(("device", "expected_overlap"), [("mps", False), ("cuda", True)])
def test_only_mps_is_used_by_one_thread_at_a_time(monkeypatch, device, expected_overlap):
    barrier, overlaps = threading.Barrier(2), []

    class FakeEngine:
        def __init__(self, *arguments):
            pass

        def compute_outputs(self, rows, pooled):
            try:
                overlaps.append(barrier.wait(timeout=30 if expected_overlap else 0.5))
            except threading.BrokenBarrierError:
                assert not expected_overlap
            return np.zeros((len(rows), 2))

    monkeypatch.setattr(torch_engine, "TorchEngine", FakeEngine)
    monkeypatch.setattr("torch.mps.synchronize", lambda: None)
    classifiers = [TransformerClassifier(ModelDirectory.open("fast"), device) for _ in range(2)]
    with ThreadPoolExecutor(2) as executor:
        list(executor.map(lambda classifier: classifier.predict(["a post"]), classifiers))
    assert bool(overlaps) == expected_overlap
