import pytest

from detector.analysis.campaigns.links import extract_links, get_link_kind

EVM = "0x" + "Ab12" * 10
SOLANA = "7xKq" * 11


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://WWW.Site.example/Sale/?utm_source=x&ref=7#top.", ["site.example/Sale"]),
        ("(http://site.example/a?b=2&amp;fbclid=9&amp;a=1)", ["site.example/a?a=1&b=2"]),
        ("https://youtube.com/watch?v=one&si=x", ["youtube.com/watch?v=one"]),
        ("https://mobile.twitter.com/a/status/1?s=20&t=x", ["x.com/a/status/1"]),
        ("join t.me/PumpRoom or https://telegram.me/pumproom?start=5", ["t.me/pumproom"]),
        ("https://discord.com/invite/AbC discord.gg/AbC", ["discord.gg/AbC"]),
        (f"CA:{EVM}", [EVM.lower()]),
        (f"https://pump.fun/coin/{SOLANA}", [SOLANA, f"pump.fun/coin/{SOLANA}"]),
        ("up 1.5/share, yes.no/maybe, and " + "ha" * 18, []),
        ("cut off https://t.co/ab… https://t.co/ and http://[broken", []),
    ],
)
def test_links_are_canonical(text, expected):
    assert extract_links(text) == expected


def test_expanded_urls_replace_short_links():
    assert extract_links("go https://t.co/a1") == ["t.co/a1"]
    assert extract_links("go https://t.co/a1", "https://site.example/x?gclid=1") == [
        "site.example/x"
    ]


def test_link_kinds():
    links = ["t.me/room", SOLANA, "site.example/t.me/room"]
    assert [get_link_kind(link) for link in links] == ["invite", "address", "url"]
