import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from adaptation_posts import make_bot_posts
from fakes import make_batch

from detector import Detector
from detector.cases.store import CaseStore
from detector.common.exceptions import InputError, ModelError
from detector.common.paths import ASSETS_DIRECTORY, MODELS_DIRECTORY
from detector.models.adapted import Probe, combine_log_odds
from detector.models.manifest import ModelDirectory
from detector.training.adaptation.adapt import _assign_folds, adapt_model
from detector.training.adaptation.anchors import ANCHORS_FILENAME, load_anchors, write_anchors
from detector.training.adaptation.inputs import load_labelled_posts

BOT_POSTS = make_bot_posts()
FITTED, UNSEEN = (BOT_POSTS[(BOT_POSTS["author"] == "dog") == flag] for flag in (False, True))
FAST = ("--model", "fast")


@pytest.fixture(scope="module")
def fast():
    return Detector.load("fast", device="cpu")


@pytest.fixture(scope="module")
def examples():
    return pd.read_csv(ASSETS_DIRECTORY / "examples.csv")["text"]


@pytest.fixture(scope="module")
def adaptation(fast):
    return adapt_model(fast, FITTED)


@pytest.fixture(scope="module")
def adapted(adaptation, tmp_path_factory):
    directory = adaptation.save(tmp_path_factory.mktemp("adapted") / "mine")
    return Detector.load(directory.path, device="cpu")


def compute_miss_rate(detector, posts):
    return (detector.score(posts["text"])["verdict"] != "ai").mean()


def test_misses_on_an_unseen_account_fall_by_half(fast, adapted):
    before = compute_miss_rate(fast, UNSEEN)
    assert before > 0.5
    assert compute_miss_rate(adapted, UNSEEN) <= before / 2


def test_other_posts_are_not_forgotten(fast, adapted, examples):
    before, after = (detector.score(examples[:40]) for detector in (fast, adapted))
    assert (after["p_ai"].dropna() >= before["p_ai"].dropna()).all()
    is_original = ~after["model"].str.endswith("(adapted stage)")
    assert after["p_ai"][is_original].equals(before["p_ai"][is_original])
    assert (after["verdict"] == before["verdict"]).mean() > 0.9


def test_record_gives_held_out_rates_on_the_same_posts(fast, adaptation):
    caught, accused = adaptation.record.changes
    assert (caught.label, caught.post_count) == ("ai", 100)
    assert caught.before == pytest.approx(1 - compute_miss_rate(fast, FITTED))
    assert caught.after > 0.9
    assert (accused.label, accused.post_count) == ("human", 3000)
    assert 0 <= accused.after - accused.before < 0.006


def test_arbitrary_labels_do_not_look_learnable(fast):
    """If held-out posts leaked into the fit, it would separate these two random halves."""
    labels = np.random.default_rng(0).choice(["ai", "human"], len(BOT_POSTS))
    caught, accused, _ = adapt_model(fast, BOT_POSTS.assign(label=labels)).record.changes
    assert caught.after - caught.before < 0.2
    assert accused.after - accused.before < 0.1


def test_adapted_model_explains_and_ignores_batch_neighbours(adapted):
    text = UNSEEN["text"].iloc[0]
    explanation = adapted.explain(text)
    assert explanation.result["model"] == "mine (adapted stage)"
    assert explanation.words["attribution"].max() > 0
    alone, together = (adapted.compute_log_odds(texts)[0] for texts in ([text], UNSEEN["text"]))
    assert alone == together


def test_adapted_directory_holds_no_posts(adapted):
    for path in adapted.directory.path.iterdir():
        assert b"my roommate" not in path.read_bytes()


def test_probe_adds_the_original_log_odds_only_where_it_stores_a_weight():
    stored = {"weights": [1.0, -2.0], "bias": 0.5, "slopes": [1.0], "intercepts": [0.0]}
    states, original = np.array([[3.0, 1.0]]), np.array([-4.0])
    assert Probe(**stored).compute_log_odds(states, original).tolist() == [1.5]
    assert Probe(**stored, original_weight=0.25).compute_log_odds(states, original).tolist() == [
        0.5
    ]


def test_probe_decides_only_above_even_odds_and_the_original():
    combined = combine_log_odds(np.array([-5.0, -5.0, 4.0]), np.array([-1.0, 2.0, 3.0]))
    assert combined.tolist() == [-5, 2, 4]


@pytest.mark.parametrize(
    ("authors", "fold_count", "by_account"),
    [("abcdefgh", 5, True), ("ab", 2, True), ("a", 5, False), ([""], 5, False)],
)
def test_folds_keep_accounts_whole(authors, fold_count, by_account):
    posts = pd.DataFrame(
        {"author": np.resize(list(authors), 43), "label": ["ai"] * 41 + ["human"] * 2}
    )
    folds, is_by_account = _assign_folds(posts)
    assert (len(set(folds[:41])), is_by_account) == (fold_count, by_account)
    assert (pd.Series(folds).groupby(posts["author"]).nunique() == 1).all() == by_account


def test_cascade_is_adapted_into_a_self_contained_directory(tmp_path, examples):
    for name in ("small", "large"):
        shutil.copytree(MODELS_DIRECTORY / "fast", tmp_path / "source" / name)
    large = ModelDirectory.open(tmp_path / "source" / "large")
    calibration = large.load_calibration()
    cascade = {"first_stage": "../small", "fingerprint": large.fingerprint, "gate": 0.0}
    large = replace(large, settings=large.settings | {"cascade": cascade})
    large.write_manifest()
    calibration = replace(
        calibration,
        model=large.fingerprint,
        slopes=calibration.slopes * 2,
        intercepts=calibration.intercepts * 2,
        family_temperatures=calibration.family_temperatures * 2,
    )
    (large.path / "calibration.json").write_text(calibration.to_json())
    with pytest.raises(ModelError, match="other weights"):
        load_anchors(large)
    write_anchors(large, pd.DataFrame({"text": examples[:60], "label": "human", "source": "s"}))
    assert ModelDirectory.open(large.path).fingerprint == large.fingerprint

    adapt_model(Detector.load(large.path), FITTED[:30]).save(tmp_path / "mine")
    shutil.rmtree(tmp_path / "source")
    results = Detector.load(tmp_path / "mine").score([*UNSEEN["text"], *examples[:20]])
    assert {"mine (large stage)", "mine (adapted stage)"} <= set(results["model"])


@pytest.mark.parametrize("name", ["fast", "deberta"])
def test_shipped_models_have_current_anchors(name):
    directory = ModelDirectory.open(name)
    assert len(load_anchors(directory).raw) == 3000
    assert (directory.path / ANCHORS_FILENAME).stat().st_size < 1_500_000


def test_unsuitable_models_and_posts_are_refused(fast, adapted):
    with pytest.raises(ModelError, match="already adapted"):
        adapt_model(adapted, FITTED)
    with pytest.raises(ModelError, match="baseline cannot be adapted"):
        adapt_model(Detector.load("baseline"), FITTED)
    contradicted = pd.concat([FITTED[:25], FITTED[:25], FITTED[:10].assign(label="human")])
    with pytest.raises(InputError, match="there are 15"):
        adapt_model(fast, contradicted)
    with pytest.raises(InputError, match="there are 0"):
        adapt_model(fast, FITTED.assign(label=None))


def test_command_writes_a_model_and_prints_before_and_after(fintweet, tmp_path):
    FITTED[:40].drop(columns="author").to_csv(tmp_path / "bot.csv", index=False)
    for _ in range(2):  # the second run replaces the first one's model
        status, stdout, _ = fintweet("adapt", tmp_path / "bot.csv", "-o", tmp_path / "out", *FAST)
        assert status == 0
    assert "AI caught among your posts, held out (40): " in stdout
    assert "Humans accused among ordinary posts, held out (3,000): " in stdout
    _, stdout, _ = fintweet("evaluate", tmp_path / "bot.csv", "--model", tmp_path / "out")
    assert json.loads(stdout)["ai_caught"]["value"] > 0.9
    assert sorted(path.name for path in tmp_path.iterdir() if path.name != "home") == [
        "bot.csv",
        "out",
    ]


def test_command_refuses_other_directories_and_unlabelled_files(fintweet, tmp_path):
    FITTED[["text"]].to_csv(tmp_path / "bot.csv", index=False)
    shutil.copytree(MODELS_DIRECTORY / "baseline", tmp_path / "trained")
    for output in (tmp_path, tmp_path / "bot.csv", tmp_path / "trained"):
        status, _, stderr = fintweet("adapt", tmp_path / "bot.csv", "-o", output, *FAST)
        assert (status, "is not an adapted model" in stderr) == (1, True)
    status, _, stderr = fintweet("adapt", tmp_path / "bot.csv", "-o", tmp_path / "out", *FAST)
    assert (status, "--label-column" in stderr) == (1, True)
    assert not (tmp_path / "out").exists()


def test_case_file_supplies_its_corrected_labels():
    case = CaseStore().create_case("Case", make_batch(text=FITTED["text"][:3].tolist()))
    case.set_labels([0, 2], "ai")
    assert load_labelled_posts(case.path)["label"].fillna("").tolist() == ["ai", "", "ai"]


def test_benchmark_measures_on_the_remaining_posts(fintweet, tmp_path, examples, monkeypatch):
    monkeypatch.setattr("detector.research.benchmarks.adaptation.LABELLED_POST_COUNT", 30)
    human = pd.DataFrame({"text": examples[:10], "label": "human", "source": "people"})
    corpus = pd.concat([BOT_POSTS[:70].assign(source="bot"), human]).assign(split="wild")
    corpus.to_csv(tmp_path / "corpus.csv", index=False)
    _, stdout, _ = fintweet("benchmark", "adaptation", "--data", tmp_path / "corpus.csv", *FAST)
    (result,) = json.loads(stdout)["sources"]
    assert (result["labelled"], result["remaining_ai_posts"]) == ({"ai": 30}, 40)
    assert result["missed"]["after"] <= result["missed"]["before"] / 2
    assert list(result["humans_accused_by_source"]) == ["people"]
