import json

import pandas as pd
import pytest
from campaign_posts import PostFactory, make_findings, make_table_findings
from fakes import make_batch
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.analysis.campaigns.changes import VerdictChange, compare_findings
from detector.analysis.campaigns.findings import Findings
from detector.analysis.campaigns.simulation import build_investigation, load_example_investigation
from detector.common.exceptions import InputError


def make_investigation(seed=0):
    factory = PostFactory(seed)
    bystander_texts = [factory.make_text() for _ in range(546)]
    return build_investigation(
        bystander_texts, [factory.make_text("delve") for _ in range(64)], seed
    )


@pytest.fixture(scope="module")
def findings():
    return make_table_findings(make_investigation().table)


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_investigation_has_three_rings_and_no_bystander(seed):
    investigation = load_example_investigation() if seed is None else make_investigation(seed)
    found = make_table_findings(investigation.table)
    expected = sorted(tuple(sorted(accounts)) for accounts in investigation.rings.values())
    assert sorted(ring.accounts for ring in found.rings) == expected
    assert (len(found.posts), sum(map(len, expected))) == (627, 23)
    assert {burst.cashtag for burst in found.bursts} == {investigation.cashtag}


def test_investigation_is_deterministic_and_needs_enough_texts():
    pd.testing.assert_frame_equal(make_investigation().table, make_investigation().table)
    with pytest.raises(InputError, match="needs 64 distinct texts, but has 1"):
        build_investigation([], ["same"] * 64)


def test_dict_has_the_documented_shape(findings):
    result = json.loads(json.dumps(findings.to_dict(), allow_nan=False))
    assert (
        result["post_count"] == sum(account["post_count"] for account in result["accounts"]) == 627
    )
    share = result["ai_share"]
    assert share["low"] <= share["estimate"] < share["high"] and share["confidence"] == 0.95
    assert {account["verdict"] for account in result["accounts"]} == {"ai", "inconclusive"}
    assert {account["family"] for account in result["accounts"]} == {None}
    assert [(len(row["accounts"]), row["post_count"]) for row in result["clusters"]] == [(6, 14)]
    assert [
        (len(ring["accounts"]), ring["verdict"], ring["links"]) for ring in result["rings"]
    ] == [
        (9, "ai", ["zqra.example/presale"]),
        (8, "ai", ["zqra.example/presale"]),
        (6, "inconclusive", ["zqra.example/presale"]),
    ]
    assert result["rings"][0]["first_poster"] == "example_leader"
    assert {"volume", "ai"} <= {burst["kind"] for burst in result["bursts"]}
    assert result["bursts"][0]["start"].startswith("2026-03-03T11:4")


def test_row_order_does_not_change_the_findings(findings):
    shuffled = make_table_findings(make_investigation().table.sample(frac=1, random_state=0))
    for key in ("rings", "bursts", "accounts", "ai_share"):
        assert shuffled.to_dict()[key] == findings.to_dict()[key]


def test_selection_restricts_every_analysis_and_keeps_labels(findings):
    posts = findings.batch.posts
    selected = Findings(findings.batch, posts.index[~posts["author"].str.contains("casual")])
    assert [len(ring.accounts) for ring in selected.rings] == [9, 6]
    assert selected.rings[0].post_indices == findings.rings[0].post_indices
    assert Findings(findings.batch, posts.index[:0]).to_dict()["accounts"] == []


def test_account_profile(findings):
    profile = findings.build_account_profile("example_leader")
    assert (profile.ring.number, len(profile.posts), sum(profile.hourly_counts)) == (1, 3, 3)
    assert profile.activity["post_count"].tolist() == [1, 1, 1]
    assert profile.links.to_numpy().tolist() == [["zqra.example/presale", "url", 1, 11]]
    assert profile.cashtags.to_dict() == {"$ZQRA": 3}
    assert profile.partners["in_ring"].tolist() == [True] * 8 + [False] * 9
    assert profile.partners.iloc[0].tolist() == ["example_puppet_1", ("timing", "link"), 4, True]
    bystander = findings.build_account_profile("example_user_001")
    assert (bystander.ring, len(bystander.partners), len(bystander.links)) == (None, 0, 0)
    with pytest.raises(InputError, match="'nobody'"):
        findings.build_account_profile("nobody")


def test_changes_after_the_second_week(findings):
    first_week = make_investigation().weeks[0]
    changes = compare_findings(make_table_findings(first_week), findings)
    assert changes.added_post_count == 627 - len(first_week)
    assert set(changes.new_accounts) == set(findings.posts["author"]) - set(first_week["author"])
    assert set(changes.changed_verdicts) == {
        VerdictChange(f"example_casual_{number}", "inconclusive", "ai") for number in range(1, 9)
    }
    assert [ring.first_poster for ring in changes.new_rings] == ["example_leader"]
    assert [growth.added_accounts for growth in changes.grown_rings] == [
        ("example_paster_5", "example_paster_6")
    ]
    assert min(burst.start for burst in changes.new_bursts).day > 8
    assert not any(vars(compare_findings(findings, findings)).values())


def test_lists_are_empty_without_authors_or_times():
    findings = Findings(make_batch(text=["", "@a"]))
    lists = {key: [] for key in ("accounts", "clusters", "rings", "bursts")}
    assert findings.to_dict() == {"post_count": 2, "ai_share": None} | lists
    assert findings.build_timeline().empty


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", *"abcde"]),
            st.sampled_from([None, 0, 1, 5000, 5001, 99_000, 99_020, -(10**9), -2 * 10**9]),
            st.sampled_from(
                ["", "RT @a: $X gm", "join now the $X presale is live t.me/x", "a.io/b"]
            ),
        ),
        min_size=1,
        max_size=40,
    )
)
def test_degenerate_feeds_give_consistent_findings(posts):
    findings = make_findings(posts)
    result = json.loads(json.dumps(findings.to_dict(), allow_nan=False))
    authors = {author for author, _, _ in posts} - {""}
    assert sorted(account["author"] for account in result["accounts"]) == sorted(authors)
    members = [author for ring in result["rings"] for author in ring["accounts"]]
    assert len(members) == len(set(members))
    assert findings.build_timeline()["post_count"].sum() <= len(posts)
    for author in sorted(authors)[:1]:
        assert set(findings.build_account_profile(author).posts["author"]) == {author}
