from campaign_posts import PostFactory, make_findings
from fakes import AI, make_fake_detector

from detector.analysis.campaigns.accounts import summarise_accounts
from detector.analysis.campaigns.feed import Feed


def test_accounts_pool_distinct_posts():
    factory = PostFactory()
    texts = {
        "@Bot": [factory.make_text("delve") for _ in range(6)],
        "person": [factory.make_text() for _ in range(9)] + [factory.make_text("delve " * 9)],
        "both": [factory.make_text(word) for word in ["lol", "delve"] * 3],
        "repeater": [f"{AI} https://t.co/{number}" for number in range(40)],
        "terse": ["gm"] * 6,
    }
    posts = [(author, 0, text) for author, own in texts.items() for text in own]
    accounts = make_findings(posts).accounts
    assert accounts[["author", "verdict", "distinct_count", "post_count"]].to_numpy().tolist() == [
        ["bot", "ai", 6, 6],
        ["both", "inconclusive", 6, 6],
        ["person", "human", 10, 10],
        ["repeater", "inconclusive", 1, 40],
        ["terse", "unscored", 0, 6],
    ]
    assert accounts["reason"][3] == "fewer than 5 distinct scored posts"


def test_reposts_are_not_the_reposters_writing():
    factory = PostFactory()
    texts = [factory.make_text("delve") for _ in range(10)]
    posts = [("bot", 0, text) for text in texts]
    posts += [(author, 1, f"RT @Bot: {text}") for text in texts for author in ("fan", "person")]
    posts += [("person", 2, factory.make_text()) for _ in range(5)]
    findings = make_findings(posts)
    accounts = findings.accounts.set_index("author")
    assert accounts["verdict"].to_dict() == {"bot": "ai", "person": "human", "fan": "unscored"}
    assert accounts.loc["fan", ["reason", "repost_count"]].tolist() == [
        "only reposts, which others wrote",
        10,
    ]
    assert set(findings.posts["repost_of"]) == {"", "bot"}
    assert findings.clusters.empty


def test_repost_column_marks_text_without_a_prefix():
    factory = PostFactory()
    batch = make_findings([("fan", 0, factory.make_text("delve")) for _ in range(10)]).batch
    feed = Feed(batch.posts.assign(is_repost=True))
    assert summarise_accounts(feed, batch.calibration, [])["verdict"].tolist() == ["unscored"]


def test_family_is_named_only_for_ai_accounts_above_its_threshold():
    factory = PostFactory()
    posts = [(word, 0, factory.make_text(word)) for word in ["delve", "lol"] * 6]
    for threshold, expected in ((0.8, ["llama", ""]), (0.95, ["", ""])):
        detector = make_fake_detector(account_families={"llama": threshold})
        assert make_findings(posts, detector).accounts["family"].tolist() == expected
