import json
import random
import shutil

import pandas as pd
import pytest
from fakes import AI, HUMAN, UNSURE, make_fake_detector
from shared_fixtures import VOCABULARY

from detector.research.benchmarks.accuracy import CASUAL_POSTS_PATH, measure_accuracy
from detector.training.corpus import WRITTEN_POSTS_PATH


def make_account(source, family, texts):
    """Each text gets random words, so that none is a near-duplicate of another."""
    rng, vocabulary = (
        random.Random(source),
        " ".join(VOCABULARY.values()).replace("lol", "").split(),
    )
    return pd.DataFrame(
        {
            "text": [f"{text} {' '.join(rng.sample(vocabulary, 10))}" for text in texts],
            "label": "human" if family == "human" else "ai",
            "family": family,
            "source": source,
            "group": source,
        }
    )


def test_wild_gives_the_headline_with_real_accounts_and_a_mean_of_sources():
    wild = pd.concat(
        [
            make_account("people", "human", [HUMAN] * 19 + [AI]),
            make_account("plain", "llama", [AI] * 30),
            make_account("evasive", "gpt", [AI] * 2 + [UNSURE] * 4 + [HUMAN] * 4),
        ]
    )
    corpus = pd.concat([wild.assign(split="wild"), wild[:25].assign(split="shift")])
    detector = make_fake_detector(named_families={"llama": 0.8}, account_families={"llama": 0.8})
    with pytest.warns(RuntimeWarning):  # some resamples of three groups lack a label
        metrics = measure_accuracy(detector, corpus, lambda _: None)

    assert metrics["headline_split"] == "wild"
    wild = metrics["splits"]["wild"]
    assert wild["ai_caught"]["value"] == 32 / 40
    assert wild["ai_caught_mean_of_sources"] == pytest.approx((1 + 0.2) / 2)
    assert wild["ai_cleared"]["value"] == 4 / 40
    assert wild["humans_accused"]["value"] == 1 / 20
    assert wild["family_named_right"]["value"] == 30 / 32
    accounts = {name: (rate["value"], rate["posts"]) for name, rate in wild["accounts"].items()}
    assert accounts == {
        "human_flagged": (0, 1),
        "ai_flagged": (0.5, 2),
        "family_named": (1, 1),
        "family_named_right": (1, 1),
    }
    assert metrics["share_by_source"]["evasive"]["covered"] == 0


def test_the_command_stores_figures_and_rebuilds_the_card(
    fintweet, word_model, labelled_file, tmp_path
):
    model = shutil.copytree(word_model, tmp_path / "model")
    status, stdout, stderr = fintweet(
        "benchmark", "accuracy", "--model", model, "--data", labelled_file, "--update-cards"
    )
    assert status == 0, stderr
    (metrics,) = json.loads(stdout).values()
    assert metrics == json.loads((model / "figures.json").read_text(encoding="utf-8"))
    assert metrics["splits"]["shift"]["auc"]["value"] == 1
    assert "| AUC | 1.000 (1.000 to 1.000) |" in (model / "README.md").read_text(encoding="utf-8")


def test_the_casual_posts_are_model_written_and_not_trained_on():
    casual, written = pd.read_csv(CASUAL_POSTS_PATH), pd.read_csv(WRITTEN_POSTS_PATH)
    assert casual["text"].nunique() == 300
    assert set(casual["generator"]) == {"assistant-model"}
    assert not casual["text"].str.lower().isin(written["text"].str.lower()).any()
