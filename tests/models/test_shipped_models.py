import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import SHARED_DIRECTORY
from hypothesis import given, settings
from hypothesis import strategies as st

from detector import Detector, read_posts
from detector.common.exceptions import InputError, ModelError
from detector.common.paths import MODELS_DIRECTORY
from detector.models.manifest import SHIPPED_MODELS, ModelDirectory
from detector.models.registry import load_classifier
from detector.text.normalise import normalise_text

TERSE = "wen moon ser plz airdrop my adress thx sir"


@pytest.fixture(params=["fast", "cascade"])
def network(request):
    return request.getfixturevalue(request.param)


def test_examples_read_as_ai_and_terse_slang_does_not(network, examples):
    assert network.score(examples)["p_ai"].median() > 0.8
    assert network.score(TERSE)["verdict"][0] == "human"


def test_most_examples_are_called_ai(network, examples):
    assert (network.score(examples)["verdict"] == "ai").mean() > 0.5


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("twint.csv", 200),
        ("twitter_api_v1.jsonl", 30),
        ("twitter_api_v2_twarc.jsonl", 40),
        ("x_archive_tweets.js", 100),
    ],
)
def test_real_exports_come_out_whole_and_mostly_human(network, name, count):
    if not (SHARED_DIRECTORY / "exports").exists():
        pytest.skip("needs the sample exports")
    verdicts = network.score(read_posts(SHARED_DIRECTORY / "exports" / name), on_note=print)[
        "verdict"
    ]
    assert len(verdicts) == count
    assert (verdicts == "ai").mean() < 0.1


@settings(max_examples=8)
@given(st.lists(st.integers(0, 39), min_size=1, max_size=12))
def test_a_score_does_not_depend_on_batch_or_order(fast, examples, chosen):
    together = fast.compute_log_odds(examples[:40])
    assert (
        fast.compute_log_odds([examples[index] for index in chosen]).tolist()
        == together[chosen].tolist()
    )


def test_the_large_stage_ignores_its_neighbours_too(cascade):
    texts = [
        f"Exciting news for our amazing community in {year}! #Crypto" for year in range(2015, 2021)
    ]
    large = cascade.classifier.stages[1]
    assert large.predict(texts).ai.tolist() == [large.predict([text]).ai[0] for text in texts]


def test_threads_share_one_model(fast, examples):
    parts = [examples[start::8] for start in range(8)]
    with ThreadPoolExecutor(8) as pool:
        for part, found in zip(parts, pool.map(fast.score, parts), strict=True):
            pd.testing.assert_frame_equal(found, fast.score(part))


def test_int8_graph_agrees_with_pytorch(network, examples):
    texts = [normalise_text(text) for text in examples[:12]]
    rounded = network.classifier.stages[-1].predict(texts)
    precise = load_classifier(network.directory, "cpu", int8=False).stages[-1].predict(texts)
    assert np.abs(rounded.ai - precise.ai).mean() < 0.1
    assert np.abs(rounded.families - precise.families).mean() < 0.02


def test_long_text_is_scored_whole(fast, examples):
    start = (TERSE + " ") * 20
    short, long = fast.compute_log_odds([start, start + " ".join(examples[:30])])
    assert long > short + 1


def test_the_small_stage_decides_at_both_ends(cascade, examples):
    texts = [TERSE, *map(normalise_text, examples)]
    stages = cascade.classifier
    first, stage = stages.stages[0].predict(texts).ai, stages.predict(texts).stage
    is_escalated = (first >= stages.gate) & (first <= stages.ceiling)
    assert stage.tolist() == is_escalated.tolist()
    assert first.min() < stages.gate < first[is_escalated][0] < stages.ceiling < first.max()


def test_a_stored_cascade_without_a_ceiling_sends_every_likely_post_on(cascade, examples):
    settings = cascade.directory.settings
    gate_only = {key: value for key, value in settings["cascade"].items() if key != "ceiling"}
    stored = load_classifier(replace(cascade.directory, settings=settings | {"cascade": gate_only}))
    texts = [normalise_text(text) for text in examples]
    plainest = texts[stored.stages[0].predict(texts).ai.argmax()]
    assert cascade.classifier.predict([plainest]).stage[0] == 0
    assert stored.predict([plainest]).stage[0] == 1


def test_cascade_names_the_stage(cascade):
    assert cascade.score(TERSE)["model"][0] == "deberta (small stage)"


def test_without_its_base_the_default_runs_fast_and_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.warns(UserWarning, match="less accurate fast model"):
        detector = Detector.load()
    assert detector.score(TERSE)["model"][0] == "fast"


def test_a_base_with_another_checksum_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("FINTWEET_CACHE", str(tmp_path))
    base = ModelDirectory.open("deberta").base
    base.path.parent.mkdir(parents=True)
    base.path.write_bytes(b"other weights")
    with pytest.raises(ModelError, match="damaged"):
        Detector.load().classifier.stages[1].predict(["some words to score"])


def test_a_damaged_prepared_graph_is_built_again(monkeypatch, tmp_path):
    monkeypatch.setenv("FINTWEET_CACHE", str(tmp_path))
    first = Detector.load("fast", device="cpu").compute_log_odds([TERSE])
    (graph,) = tmp_path.rglob("*.onnx")
    graph.write_bytes(graph.read_bytes()[:5000])
    assert Detector.load("fast", device="cpu").compute_log_odds([TERSE]) == first


@pytest.mark.parametrize("name", SHIPPED_MODELS)
def test_cards_and_figures_belong_to_the_shipped_weights(name):
    directory = ModelDirectory.open(name)
    assert directory.load_metrics()["splits"]["wild"]["posts"] > 20_000
    assert directory.fingerprint in (directory.path / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("forest.npz", "cut", "forest.npz has changed"),
        ("model.json", "{", "damaged"),
        ("model.json", json.dumps({"format_version": 2}), "newer"),
        ("calibration.json", "[]", "damaged"),
    ],
)
def test_a_damaged_or_newer_directory_is_refused_by_name(tmp_path, file, content, cause):
    directory = shutil.copytree(MODELS_DIRECTORY / "baseline", tmp_path / "mine")
    (directory / file).write_text(content)
    with pytest.raises(ModelError, match=f"mine.*{cause}"):
        Detector.load(directory)
    assert (directory / file).read_text() == content


def test_a_calibration_fits_one_model_only(fast, tmp_path):
    (path := tmp_path / "own.json").write_text(replace(fast.calibration, basis="mine").to_json())
    assert Detector.load("fast", calibration=path).calibration.basis == "mine"
    with pytest.raises(ModelError, match="another model"):
        Detector.load("baseline", calibration=path)


@pytest.mark.parametrize("device", ["cuda:99", "abacus"])
def test_a_missing_device_is_named(device):
    with pytest.raises(InputError, match=device):
        Detector.load("fast", device=device)
