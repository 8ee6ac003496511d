"""The shipped recipes' parts: held-out sources, sampling, the loss, adapters and a cascade."""

import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from detector import Detector
from detector.common.exceptions import InputError
from detector.models.transformer.weights import load_weights
from detector.training.corpus import select_calibration_posts, select_training_posts
from detector.training.families import evaluate_naming
from detector.training.job import TrainingJob
from detector.training.recipe import Recipe, load_recipe
from detector.training.sampling import draw_posts
from detector.training.train import train_model
from detector.training.transformer import trainer
from detector.training.transformer.objective import Targets, compute_loss, run_with_token_dropout


@pytest.fixture(scope="module")
def corpus(labelled):
    return labelled.assign(source=np.where(np.arange(len(labelled)) % 5 == 0, "unseen", "seen"))


def make_posts(*cells):
    rows = [
        {"source": source, "family": family, "clean": f"{source} {family} {index}"}
        for source, family, count in cells
        for index in range(count)
    ]
    posts = pd.DataFrame(rows)
    return posts.assign(label=np.where(posts["family"] == "human", "human", "ai"))


def test_held_out_sources_calibrate_and_are_never_trained_on(corpus):
    recipe = Recipe("own", holdout_sources=["unseen"])
    assert set(select_training_posts(corpus, recipe)["source"]) == {"seen"}
    calibration_posts = select_calibration_posts(corpus, recipe)
    assert set(calibration_posts["source"]) == {"unseen"}
    assert set(calibration_posts["split"]) == {"train", "val"}


def test_a_misspelled_held_out_source_is_named(corpus):
    with pytest.raises(InputError, match="unsen"):
        select_calibration_posts(corpus, Recipe("own", holdout_sources=["unseen", "unsen"]))


def test_a_shipped_recipe_calibrates_on_the_val_split_of_another_corpus(corpus):
    assert set(select_calibration_posts(corpus, load_recipe("fast"))["split"]) == {"val"}


def test_source_weights_apply_by_pattern_and_label():
    posts = make_posts(
        ("bot_a", "gpt", 50), ("old", "gpt", 50), ("noise", "gpt", 50), ("noise", "human", 50)
    )
    recipe = Recipe("own", posts=800, balance=True, ai_source_weights={"bot_*": 3, "noise": 0})
    counts = draw_posts(posts, recipe).groupby(["source", "label"]).size()
    assert counts.to_dict() == {("bot_a", "ai"): 300, ("noise", "human"): 400, ("old", "ai"): 100}


def test_families_count_equally_and_unrecorded_generators_have_no_target():
    posts = make_posts(
        ("a", "gpt", 60),
        ("b", "gpt", 30),
        ("c", "llama", 30),
        ("d", "other", 30),
        ("e", "human", 9),
    )
    totals = draw_posts(posts, Recipe("own", posts=3000, balance=True)).groupby("family")
    totals = totals["family_weight"].sum()
    assert totals["gpt"] == pytest.approx(totals["llama"])
    assert totals["llama"] > 0 == totals["other"] == totals["human"]


def test_only_human_text_is_spliced_in():
    posts = make_posts(("a", "gpt", 20), ("b", "human", 20))
    drawn = draw_posts(posts, Recipe("own", splice_rate=1.0))
    assert (drawn["clean"].str.count("gpt") == (drawn["label"] == "ai")).all()
    assert (drawn["clean"].str.count("human") == 1 + (drawn["label"] == "human")).all()


def test_only_draws_that_the_first_stage_gets_right_are_dropped(tmp_path, monkeypatch):
    drawn = make_posts(*((name, family, 500) for name in "abc" for family in ("gpt", "human")))
    log_odds = drawn["source"].map({"a": 4.0, "b": 0.0, "c": -4.0}).to_numpy()
    monkeypatch.setattr(trainer, "_score_draws", lambda *_: log_odds)
    recipe = Recipe("own", first_stage="fast", easy_share=0.2)
    job = TrainingJob(recipe, drawn, drawn, [], tmp_path, tmp_path, None, print)
    counts = trainer.drop_easy_draws(job, drawn).groupby(["source", "label"]).size().to_dict()
    easy_counts = [counts.pop(("a", "ai")), counts.pop(("c", "human"))]
    assert easy_counts == pytest.approx([100, 100], abs=25)
    assert list(counts.values()) == [500] * 4


@pytest.mark.parametrize(("class_index", "weight"), [(0, 2.0), (1, 1.0)])
def test_hard_weight_applies_to_human_posts_by_their_score(class_index, weight):
    classes = torch.tensor([class_index])
    targets = Targets(classes, classes.float(), torch.zeros(1))
    loss = compute_loss(torch.zeros(1, 3), targets, Recipe("own", hard_weight=3))
    assert loss.item() == pytest.approx(weight * math.log(2))


def test_token_dropout_empties_some_posts_and_keeps_the_start_and_end_tokens():
    class Identity:
        encoder = torch.zeros(1)

        def embed_tokens(self, ids):
            return ids[..., None].float()

        def __call__(self, embeddings, mask):
            return embeddings[..., 0]

    rows = [[2, *[7] * 20, 3]] * 2000 + [[2, *[7] * 25, 3]]
    ids = run_with_token_dropout(Identity(), rows, 0.05, np.random.default_rng(0))[:-1]
    assert (ids[:, 0] == 2).all() and (ids[:, 21] == 3).all()
    assert 0.005 < (ids[:, 1:21] == 0).all(dim=1).float().mean() < 0.03


def test_a_family_is_named_only_where_it_is_right_across_sources():
    posts = make_posts(
        ("a", "gpt", 200), ("b", "gpt", 200), ("c", "llama", 200), ("d", "llama", 200),
        ("e", "qwen", 200),
    )  # fmt: skip
    # The Qwen source is always taken for Llama, so only GPT's name is reliable.
    probabilities = np.where((posts["family"] == "gpt").to_numpy()[:, None], [8, 1, 1], [1, 8, 1])
    naming = evaluate_naming(posts, probabilities / 10, ["gpt", "llama", "qwen"])
    assert list(naming["named"]) == list(naming["account_named"]) == ["gpt"]
    assert naming["temperature"] == pytest.approx(1, abs=0.01)  # it says 80%, and is right for 80%


def test_overconfident_family_probabilities_get_a_high_temperature():
    posts = make_posts(*((source, "gpt" if source in "abc" else "llama", 20) for source in "abcde"))
    naming = evaluate_naming(posts, np.tile([0.99, 0.01], (100, 1)), ["gpt", "llama"])
    assert naming["temperature"] == pytest.approx(math.log(99) / math.log(1.5), rel=0.01)
    assert naming["named"] == {}


def test_the_shipped_recipes_train_adapters_distil_and_build_a_cascade(
    corpus, tiny_backbone, tmp_path
):
    settings = {
        "backbone": tiny_backbone("bert"),
        "posts": 2400,
        "batch_size": 32,
        "rate": 0.02,
        "written_posts": False,
        "holdout_sources": ["unseen"],
    }
    small = settings | {"freeze_embeddings": False}
    train_model(load_recipe("fast", **small, teacher_weight=0), corpus, tmp_path / "fast")
    large = train_model(
        load_recipe("deberta", **settings, adapter_rank=8, continue_from="", frozen_layers=0),
        corpus,
        tmp_path / "deberta",
    )
    messages = []
    student = train_model(
        load_recipe("fast", **small, teacher="deberta"),
        corpus,
        tmp_path / "fast",
        log=messages.append,
    )
    cascade = train_model(load_recipe("cascade", **settings), corpus, tmp_path / "deberta")

    assert any("with the teacher" in message for message in messages)
    assert cascade.base is not None
    assert cascade.checksums == large.checksums
    assert cascade.open_first_stage().fingerprint == student.fingerprint
    detector = Detector.load(cascade.path)
    assert detector.calibration.basis.endswith("posts of 1 held-out sources")
    test = corpus[corpus["split"] == "test"]
    scored = detector.score(test["text"].tolist())
    assert set(scored["model"]) == set(detector.info.stages)
    assert np.mean((scored["p_ai"] > 0.5).to_numpy() == (test["label"] == "ai")) > 0.9


def test_continued_training_keeps_the_frozen_layers_adapters(corpus, tiny_backbone, tmp_path):
    recipe = Recipe(
        "own", backbone=tiny_backbone("bert"), as_deberta=True, adapter_rank=4, posts=200, rate=0.02
    )
    train_model(recipe, corpus, tmp_path / "before")
    continued = replace(recipe, continue_from="before", frozen_layers=1)
    train_model(continued, corpus, tmp_path / "after")
    before, after = (
        load_weights(tmp_path / name / "weights.safetensors") for name in ("before", "after")
    )
    frozen, trained = (f"encoder.layer.{index}.output.dense.up" for index in (0, 1))
    assert before[frozen].any()
    assert after[frozen] == pytest.approx(before[frozen])
    assert after[trained] != pytest.approx(before[trained])
    with pytest.raises(InputError, match="adapter_rank"):
        train_model(replace(continued, adapter_rank=8), corpus, tmp_path / "other")


def test_the_family_trial_leaves_out_each_source_and_feeds_a_recipe(
    fintweet, corpus, tiny_backbone, tmp_path
):
    corpus[["text", "family", "split", "source"]].to_csv(tmp_path / "posts.csv", index=False)
    (tmp_path / "trial.toml").write_text(
        f'extends = "families"\nbackbone = {json.dumps(tiny_backbone("bert"))}\n'
        "posts = 1600\nbatch_size = 32\nrate = 0.02\nfreeze_embeddings = false"
    )
    status, stdout, stderr = fintweet(
        "benchmark",
        "families",
        "--data",
        tmp_path / "posts.csv",
        "--recipe",
        tmp_path / "trial.toml",
    )
    assert status == 0, stderr
    trial = json.loads(stdout)
    assert trial["accuracy_by_source"].keys() == {"seen", "unseen"}
    assert trial["accuracy_by_source"]["unseen"] > 0.9

    (tmp_path / "trial.json").write_text(stdout)
    recipe = load_recipe("three-classes/tfidf-knn", family_trial=str(tmp_path / "trial.json"))
    calibration = train_model(recipe, corpus, tmp_path / "model").load_calibration()
    assert calibration.named_families == trial["named"] != {}
