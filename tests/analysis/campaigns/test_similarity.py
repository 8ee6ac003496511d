import pytest
from campaign_posts import PostFactory, make_findings

from detector.analysis.campaigns.similarity import group_texts

TEMPLATE = "claim your free airdrop before the presale closes tonight"


def test_paraphrases_cluster_across_accounts():
    texts = [
        "Whales are quietly accumulating $XYZ while the market sleeps",
        "While markets sleep, whales quietly accumulate $XYZ!",
        "The central bank left interest rates unchanged on Tuesday",
        "@a https://t.co/x",
        "@b https://t.co/y",
    ]
    findings = make_findings(list(zip("abcde", range(5), texts, strict=True)))
    clusters = findings.clusters
    assert clusters[["post_count", "accounts", "example"]].to_numpy().tolist() == [
        [2, ("a", "b"), texts[0]]
    ]
    assert findings.get_cluster_posts(clusters["cluster"][0])["text"].tolist() == texts[:2]


@pytest.mark.parametrize("unrelated_count", [0, 1000])
@pytest.mark.parametrize("token_count", [1, 3])
@pytest.mark.parametrize("copy_count", [5, 200, 3000])
def test_template_with_random_tokens_is_one_cluster(copy_count, token_count, unrelated_count):
    factory = PostFactory()
    tokens = factory.rng.integers(4096, 65536, (copy_count, token_count))
    copies = [" ".join([TEMPLATE, *(f"k{token:x}" for token in own)]) for own in tokens]
    groups = group_texts(copies + [factory.make_text() for _ in range(unrelated_count)])
    assert len(set(groups.cluster_ids[:copy_count])) == 1
    assert len(set(groups.cluster_ids)) == 1 + unrelated_count


def test_chain_of_overlapping_texts_is_not_one_cluster():
    texts = [
        " ".join(f"w{word}" for word in range(start, start + 12)) for start in range(0, 2000, 5)
    ]
    assert len(set(group_texts(texts[:3]).cluster_ids)) == 1
    assert len(set(group_texts(texts).cluster_ids)) == len(texts)
