import pandas as pd
import pytest
from campaign_posts import DAY, HOUR, MINUTE, START, PostFactory, make_authors, make_findings

PINNED = ("veteran", -700 * DAY, "this is my pinned post about $AAA from long ago lol")


def list_bursts(findings):
    return [(burst.cashtag, burst.kind, burst.post_count) for burst in findings.bursts]


@pytest.mark.parametrize("pinned", [[], [PINNED]])
def test_pump_is_a_burst_of_each_kind_with_its_own_duration(pinned):
    factory, authors = PostFactory(), make_authors("bot", 30)
    pump = factory.make_waves(authors, [9 * DAY], 45 * MINUTE, "$aaa delve")
    findings = make_findings(pump + factory.make_bystanders() + pinned)
    assert list_bursts(findings) == [
        ("$AAA", kind, 30) for kind in ("volume", "new_accounts", "ai")
    ]
    for burst in findings.bursts:
        assert pd.Timedelta("35min") < burst.end - burst.start <= pd.Timedelta("45min")
        assert (burst.accounts, sorted(burst.post_indices)) == (authors, list(range(30)))


def test_known_human_accounts_make_only_a_volume_burst():
    factory = PostFactory()
    surge = factory.make_waves(make_authors("user", 20), [12 * DAY], HOUR, "$AAA lol")
    assert list_bursts(make_findings(surge + factory.make_bystanders())) == [("$AAA", "volume", 20)]


def test_rare_cashtag_has_a_burst_among_many_common_ones():
    factory = PostFactory()
    posts = [
        (author, time, f"{text} ${chr(65 + index % 20)}{chr(65 + index // 20 % 2)}")
        for index, (author, time, text) in enumerate(factory.make_bystanders(800))
    ]
    posts += factory.make_waves(make_authors("user", 7), [DAY], 10 * MINUTE, "$RARE")
    assert list_bursts(make_findings(posts)) == [("$RARE", "volume", 7)]


@pytest.mark.parametrize("duration", [45 * MINUTE, 3 * DAY])
def test_pinned_post_neither_makes_a_burst_nor_stretches_the_timeline(duration):
    even = PostFactory().make_waves(make_authors("bot", 100), [0], duration, "$AAA delve")
    findings = make_findings([*even, PINNED])
    assert findings.bursts == []
    pd.testing.assert_frame_equal(findings.build_timeline(), make_findings(even).build_timeline())


@pytest.mark.parametrize(("prefix", "expected_kinds"), [("RT @desk: ", set()), ("", {"volume"})])
def test_copies_make_no_ai_burst_and_count_once_in_the_share(prefix, expected_kinds):
    factory = PostFactory()
    headline = factory.make_text("$AAA delve")
    copies = [(f"user{number % 50}", 12 * DAY + number, prefix + headline) for number in range(60)]
    findings = make_findings(factory.make_bystanders(200) + copies)
    assert {burst.kind for burst in findings.bursts} == expected_kinds
    assert (findings.ai_share.post_count, findings.ai_share.estimate) == (201, 0)
    assert findings.build_timeline()["ai_count"].sum() == len(expected_kinds)


def test_opening_bell_is_not_a_burst():
    factory = PostFactory()
    opens = [day * DAY + 14.5 * HOUR for day in range(14) if day % 7 < 5]
    bell = factory.make_waves(make_authors("user", 12), opens, 5 * MINUTE, "$SPY")
    assert make_findings(bell + factory.make_bystanders()).bursts == []


def test_dates_without_times_make_no_burst_at_midnight():
    posts = [
        (author, time // DAY * DAY, text) for author, time, text in PostFactory().make_bystanders()
    ]
    findings = make_findings(posts)
    assert (findings.bursts, findings.rings, len(findings.build_timeline())) == ([], [], 14)


def test_timeline_zooms_to_minutes():
    factory = PostFactory()
    pump = [(f"bot{n}", DAY + n * 30, factory.make_text("$AAA delve")) for n in range(6)]
    findings = make_findings(pump + factory.make_bystanders())
    start = START + pd.Timedelta("1D")
    timeline = findings.build_timeline("$AAA", start, start + pd.Timedelta("1h"))
    assert (
        timeline[["post_count", "ai_count", "new_account_count"]].to_numpy().tolist()
        == [[2] * 3] * 3
    )
    posts = findings.get_period_posts("$AAA", timeline["start"][1], timeline["end"][1])
    assert posts["author"].tolist() == ["bot2", "bot3"]
