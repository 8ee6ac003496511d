import pytest
from campaign_posts import DAY, HOUR, MINUTE, PostFactory, make_authors, make_findings

RING = make_authors("ring", 8)
WAVES = [hour * HOUR for hour in (31.3, 85.7, 140.1, 212.9, 290.4)]
PROMOTION = "The $ZZZ presale is live and filling fast so join now for double rewards"
HEADLINE = "The central bank left interest rates unchanged on Tuesday as inflation cooled"


@pytest.fixture
def factory():
    return PostFactory()


def list_rings(posts):
    return [(ring.accounts, ring.evidence) for ring in make_findings(posts).rings]


@pytest.mark.parametrize("size", [2, 8, 60])
def test_synchronised_accounts_are_a_ring_whatever_their_text(factory, size):
    authors, waves = make_authors("ring", size), [*WAVES, *(time + 7.7 * HOUR for time in WAVES)]
    [ring] = make_findings(factory.make_waves(authors, waves) + factory.make_bystanders(1500)).rings
    assert (ring.accounts, ring.evidence, ring.verdict) == (authors, ("timing",), "human")
    assert sorted(ring.post_indices) == list(range(10 * size))
    assert {author for edge in ring.edges for author in (edge.source, edge.target)} == set(authors)
    assert len(ring.edges) <= max(3 * size, 28)


def test_ring_verdict_pools_puppets_with_three_posts_each(factory):
    posts = [("leader", time - MINUTE, factory.make_text("delve")) for time in WAVES[:3]]
    posts += factory.make_waves(RING, WAVES[:3], 10 * MINUTE, "delve")
    findings = make_findings(posts + factory.make_bystanders())
    [ring] = findings.rings
    assert (ring.verdict, ring.distinct_count, ring.first_poster) == ("ai", 27, "leader")
    assert set(findings.accounts.query("ring == 1")["verdict"]) == {"inconclusive"}
    [edge] = [edge for edge in ring.edges if (edge.source, edge.target) == ("leader", "ring0")]
    assert (edge.event_count, edge.post_indices) == (3, (0, 3, 1, 11, 2, 19))


@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize(
    "links",
    [
        [f"https://site.example/{page}?utm_content={{}}" for page in "abc"],
        ["t.me/room?start={}"] * 3,
        ["0x" + "ab12" * 10] * 3,
    ],
)
def test_accounts_that_keep_sharing_links_are_a_ring(factory, links, is_dated):
    posts = [
        (author, factory.draw_time(), factory.make_text(link.format(author)))
        for author in RING
        for link in links
    ]
    posts = [
        (a, time if is_dated else None, text) for a, time, text in posts + factory.make_bystanders()
    ]
    assert list_rings(posts) == [(RING, ("link",))]


def test_promotion_pasted_once_each_is_a_ring(factory):
    posts = [(author, DAY + index * 200, PROMOTION) for index, author in enumerate(RING)]
    assert list_rings(posts + factory.make_bystanders()) == [(RING, ("text",))]


def test_promotion_within_half_a_day_by_four_regular_accounts_is_no_ring(factory):
    posts = [(f"user{index}", DAY + index * 5 * HOUR, PROMOTION) for index in range(4)]
    assert list_rings(posts + factory.make_bystanders(days=7)) == []


def make_rewordings(factory, words, count):
    """Return `count` texts that each keep `words`, and are too different to be near-duplicates."""
    return [f"{words} {' '.join(factory.make_text().split()[4:8])}" for _ in range(count)]


def test_message_reworded_days_apart_is_a_ring_with_its_posts_as_evidence(factory):
    texts = make_rewordings(factory, PROMOTION.replace("presale ", ""), 12)
    posts = [(RING[index % 4], index * DAY, text) for index, text in enumerate(texts)]
    [ring] = make_findings(posts + factory.make_bystanders()).rings
    assert (ring.accounts, ring.evidence) == (RING[:4], ("text",))
    assert ring.post_indices == tuple(range(12))


def test_accounts_that_each_repeat_their_own_words_are_no_ring(factory):
    posts = []
    for index, author in enumerate(RING[:3]):
        own_words = " ".join(factory.make_text().split()[4:12] + factory.make_text().split()[4:8])
        texts = make_rewordings(factory, own_words, 4)
        texts[0] += " thrilled announcing latest artwork auction opens tonight collectors"
        posts += [(author, (3 * step + index) * DAY, text) for step, text in enumerate(texts)]
    findings = make_findings(posts + factory.make_bystanders())
    assert (findings.rings, findings.clusters["post_count"].tolist()) == ([], [12])


@pytest.mark.parametrize("prefix", ["user", "reader"])
@pytest.mark.parametrize("suffix", ["", "https://news.example/a", "$SPY https://news.example/a"])
def test_shared_story_is_a_cluster_but_no_ring(factory, prefix, suffix):
    story = [
        (f"{prefix}{number}", DAY + number * 9, f"{HEADLINE} {suffix}") for number in range(30)
    ]
    findings = make_findings(story + factory.make_bystanders())
    assert (findings.rings, findings.clusters["account_count"].tolist()) == ([], [30])


def test_desks_that_join_every_crowd_are_no_ring(factory):
    posts = factory.make_bystanders(2000)
    for time in WAVES:
        crowd = [f"user{number}" for number in factory.rng.choice(500, 25, replace=False)]
        posts += factory.make_waves([*RING[:5], *crowd], [time])
    assert list_rings(posts) == []


def test_desks_that_are_first_to_every_story_are_no_ring(factory):
    posts = factory.make_bystanders(2000)
    for time in WAVES:
        link = f"https://news.example/{time}"
        crowd = [f"user{number}" for number in factory.rng.choice(500, 12, replace=False)]
        posts += factory.make_waves(RING[:3], [time], MINUTE, link)
        posts += factory.make_waves(crowd, [time + 5 * MINUTE], 30 * MINUTE, link)
    assert list_rings(posts) == []


def test_readers_of_a_story_that_a_ring_also_links_are_no_ring(factory):
    link = "https://news.example/a"
    posts = factory.make_waves(RING, WAVES) + factory.make_waves(RING[:3], [DAY], 600, link)
    posts += [(f"user{number}", DAY + number * 60, f"{HEADLINE} {link}") for number in range(9)]
    assert list_rings(posts + factory.make_bystanders()) == [(RING, ("timing",))]


@pytest.mark.parametrize(
    "times",
    [
        [day * DAY + 14.5 * HOUR for day in range(28) if day % 7 < 5],
        [week * 7 * DAY + 3 * DAY + 13.5 * HOUR for week in range(4)],
        [hour * HOUR for hour in range(0, 28 * 24, 12)],
    ],
    ids=["opening bell", "weekly release", "twice a day"],
)
def test_common_schedule_is_no_ring(factory, times):
    assert list_rings(factory.make_waves(RING, times, 30) + factory.make_bystanders(800, 28)) == []


def test_repost_waves_are_no_ring(factory):
    posts = [
        (author, time + index, f"RT @star: {text} https://site.example/{time}")
        for time, text in zip(WAVES, iter(factory.make_text, None), strict=False)
        for index, author in enumerate(RING)
    ]
    assert list_rings(posts + factory.make_bystanders()) == []


def test_busy_accounts_join_no_ring(factory):
    busy = [(f"busy{n % 3}", factory.draw_time(), factory.make_text()) for n in range(1500)]
    posts = factory.make_waves(RING, WAVES, 10 * MINUTE) + busy + factory.make_bystanders()
    assert list_rings(posts) == [(RING, ("timing",))]


@pytest.mark.parametrize(
    ("link", "is_crowd_new", "expected"),
    [
        ("zzz.io/presale", False, [RING]),
        ("zzz.io/results", False, []),
        ("zzz.io/presale", True, []),
    ],
    ids=["promoted", "not promoted", "different accounts in each wave"],
)
def test_slow_waves_of_busy_accounts_are_a_ring_only_if_they_fill_a_promoted_cashtag(
    factory, link, is_crowd_new, expected
):
    posts = []
    for hour in (9, 14, 31):
        authors = [*RING[:5], *make_authors(f"reader{hour}_", 4)] if is_crowd_new else RING
        posts += factory.make_waves(authors, [hour * HOUR], 40 * MINUTE, "$ZZZ")
    posts[:4] = [(author, time, f"{text} {link}") for author, time, text in posts[:4]]
    posts += [(author, factory.draw_time(2), factory.make_text()) for author in RING * 6]
    rings = list_rings(posts + factory.make_bystanders(days=2))
    assert [accounts for accounts, _ in rings] == expected


def test_overlapping_sessions_are_no_ring(factory):
    sessions = factory.make_waves(RING[:3], [DAY] * 15, HOUR)
    assert list_rings(sessions + factory.make_bystanders()) == []


@pytest.mark.parametrize(("link", "expected"), [("zzz.io/presale", [RING]), ("zzz.io/results", [])])
@pytest.mark.parametrize(
    ("times", "spread"),
    [([DAY] * 3, 45 * MINUTE), ([day * DAY + 14 * HOUR for day in range(5)], MINUTE)],
    ids=["one episode", "same hour daily"],
)
def test_sessions_and_schedules_are_a_ring_only_on_a_promoted_cashtag(
    factory, link, expected, times, spread
):
    posts = factory.make_waves(RING, times, spread, "$ZZZ")
    posts[:3] = [(author, time, f"{text} {link}") for author, time, text in posts[:3]]
    rings = list_rings(posts + factory.make_bystanders(days=7))
    assert [accounts for accounts, _ in rings] == expected
