import json

import pandas as pd
import pytest
from campaign_posts import PostFactory

from detector.research.benchmarks import campaigns
from detector.research.benchmarks.campaign_feeds import TextPools


@pytest.fixture(scope="module")
def corpus():
    factory, count = PostFactory(), 1500
    texts = [factory.make_text() for _ in range(count)]
    table = pd.DataFrame({"id": range(count), "text": texts, "group": pd.RangeIndex(count) // 10})
    table["label"] = ["human"] * 1000 + ["ai"] * 500
    table["original_id"] = table["id"] - 1000
    return table.astype("str").assign(source="s", domain="finance", task="rewrite", split="train")


def test_benchmark_counts_planted_accounts_and_bystanders(corpus):
    result = campaigns.run_campaign_benchmark(corpus, feed_count=1, scale_post_count=0)
    assert list(result["campaigns"]) == ["puppets", "synchronised", "pasted"]
    assert result["planted_accounts"] >= 18 and result["bystanders"] > 50
    assert (result["found_rate"], result["bystanders_named"], result["passed"]) == (1, 0, True)


def test_the_scale_step_fails_on_memory_above_the_limit(corpus, monkeypatch):
    monkeypatch.setattr(campaigns, "MAX_MEMORY_BYTES", 10**7)
    result = campaigns.run_campaign_benchmark(corpus, feed_count=1, scale_post_count=1000)
    scale = result["scale"]
    assert (scale["posts"], result["passed"]) == (1000, False)
    assert scale["peak_bytes"] > 10**7
    assert result["growth"] == scale["cpu_seconds"] / result["quarter_scale"]["cpu_seconds"]


def test_real_authors_that_copy_each_other_are_no_organic_timelines(corpus):
    corpus = corpus.copy()
    first, second = "Join free and get live alerts like these", "Our team finds hot stocks each day"
    corpus.loc[[0, 1, 20], "text"] = [first, second, first]
    corpus.loc[[10, 11], "text"] = [f"$ABC {first}! Https://Goo.gl/a", second.upper()]
    pools = TextPools.from_corpus(corpus)
    assert [len(texts) for texts in pools.timelines].count(0) == 2
    assert [texts[0] for texts in pools.timelines if first in texts] == [first]
    assert len(pools.human) == 1000


def test_benchmark_fails_a_method_that_names_everybody(corpus, monkeypatch):
    monkeypatch.setattr(campaigns, "_get_ring_accounts", lambda found: set(found.feed.authors))
    result = campaigns.run_campaign_benchmark(corpus, feed_count=1, scale_post_count=0)
    assert (result["bystander_rate"], result["passed"]) == (1, False)


def test_the_command_exits_with_1_if_a_target_is_missed(corpus, fintweet, tmp_path, monkeypatch):
    monkeypatch.setattr(campaigns, "_get_ring_accounts", lambda found: set())
    corpus.to_csv(path := tmp_path / "corpus.csv", index=False)
    arguments = ("benchmark", "campaigns", "--data", path, "--feeds", 1, "--scale-posts", 0)
    status, stdout, _ = fintweet(*arguments)
    assert (status, json.loads(stdout)["found_rate"]) == (1, 0)

    monkeypatch.setattr(campaigns, "MIN_FOUND_RATE", 0)
    assert fintweet(*arguments)[0] == 0

    corpus.drop(columns="domain").to_csv(path, index=False)
    assert "lacks these columns: domain" in fintweet(*arguments)[2]
