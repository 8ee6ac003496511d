from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import pytest
from fakes import make_batch, skip_unless_available

from detector.analysis.linguistics import lexical, parts_of_speech
from detector.analysis.linguistics.tagger import find_tagger, load_tagger
from detector.analysis.linguistics.word_index import index_words
from detector.reporting.word_clouds import render_word_cloud
from detector.text.normalise import normalise_text
from detector.text.words import split_words


def test_a_cloud_keeps_cashtags_hashtags_and_emoji():
    weights = lexical.find_common_words(
        lexical.count_document_frequencies(["the $BTC #moon 🚀 s&p"] * 2)
    )
    cloud = ElementTree.fromstring(render_word_cloud(weights, dict.fromkeys(weights, "red")))
    assert {word.text for word in cloud.iterfind("{*}text")} == {"$btc", "#moon", "🚀", "s&p"}
    assert render_word_cloud({}, {}) is None


def test_z_scores_rank_frequent_words_above_rare_ones():
    first = lexical.count_document_frequencies(["market delve"] * 50 + ["market rare"])
    second = lexical.count_document_frequencies(["market lol"] * 50)
    assert lexical.compute_word_z_scores(first, second)["word"].tolist() == [
        "delve",
        "rare",
        "market",
        "lol",
    ]


@pytest.mark.parametrize(
    "texts", [[], [""], ["...", "Buy $BTC,buy\tit's 1,000.5%", "", "ΟΔΟΣ a\u00a0b 🚀🚀 (buy)"]]
)
def test_the_word_index_equals_splitting_each_text(texts):
    text_indices, word_ids, words = index_words(texts)
    expected = [(index, word) for index, text in enumerate(texts) for word in split_words(text)]
    assert [(i, words[j]) for i, j in zip(text_indices, word_ids, strict=True)] == expected
    assert words == list(dict.fromkeys(word for _, word in expected))


def test_style_rates_are_computed_per_class():
    posts = make_batch(text=["We delve into $BTC today!", "sold my $BTCX shares lol"]).posts
    assert lexical.compute_style_rates(posts, posts["verdict"]).loc[
        "start in lower case"
    ].to_dict() == {
        "ai": 0,
        "human": 1,
    }


def test_a_stored_profile_with_the_misspelt_tag_reads_as_preposition(tmp_path):
    (tmp_path / "profiles.json").write_text('{"tag": ["noun", "preinverse"], "share": [0.2, 0.1]}')
    profile = parts_of_speech.load_reference_profile(tmp_path)
    assert profile.to_dict("list") == {"tag": ["noun", "preposition"], "share": [0.2, 0.1]}


def test_tag_counts_equal_those_of_the_unmodified_pipeline(examples):
    skip_unless_available(find_tagger(), "en_core_web_sm; run `fintweet setup`")
    texts = [*map(normalise_text, examples), "", "There is no way y'all ain't gonna sell"]
    counts = parts_of_speech.count_tags(texts)
    for document, (_, row) in zip(load_tagger().pipe(texts), counts.iterrows(), strict=True):
        expected = Counter(parts_of_speech.TAGS.get(token.pos_, "other") for token in document)
        assert row[row > 0].to_dict() == expected
    assert parts_of_speech.count_tags([]).empty
    assert not any(layer.ops.use_blis for layer in load_tagger().get_pipe("tok2vec").model.walk())


def test_the_tag_profile_has_t_intervals():
    skip_unless_available(find_tagger(), "en_core_web_sm; run `fintweet setup`")
    counts = parts_of_speech.count_tags(["The bank raised rates", "She sold it quickly"])
    assert counts[["noun", "verb", "pronoun"]].to_numpy().tolist() == [[2, 1, 0], [0, 1, 2]]
    profile = parts_of_speech.compute_tag_profile(counts, ["ai", "ai"]).set_index("tag")
    assert profile.loc["noun", ["share", "margin"]].tolist() == pytest.approx(
        [0.25, 0.25 * 12.706], abs=1e-3
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tsla", [0, 1]),
        ("$TSLA", [0]),
        ("tsla’s", [0]),
        ("don't", [1, 2]),
        ("don’t", [1, 2]),
        ("  Short   SQUEEZE ", [0]),
        ('"short squeeze"', [0]),
        ("squeeze short", []),
        ("s&p", [2]),
        ("🚀", [1]),
        ("(.*", []),
        ("", []),
    ],
)
def test_search_finds_words_and_phrases_however_they_are_typed(query, expected):
    texts = [
        "$TSLA's short\nsqueeze is over",
        "don’t sell your #tsla shares🚀",
        "I don't hold $TSLAQ or the S&amp;P",
    ]
    posts = make_batch(text=texts).posts
    assert lexical.find_posts_with_phrase(posts, query).index.tolist() == expected


def test_words_on_one_line_of_a_cloud_are_a_space_apart():
    weights = {
        f"{letter * (2 + index % 5)}": 30.0 - index for index, letter in enumerate("imwxltfa")
    }
    weights |= {f"word{index}": 12.0 for index in range(50)}
    cloud = ElementTree.fromstring(render_word_cloud(weights, dict.fromkeys(weights, "red")))
    assert "monospace" not in cloud.get("font-family")
    boxes = [
        [float(element.get(name)) for name in ("x", "textLength", "y", "font-size")]
        for element in cloud.iterfind("{*}text")
    ]
    gaps = [
        (next_x - x - length) / min(size, next_size)
        for (x, length, y, size), (next_x, _, next_y, next_size) in combinations(sorted(boxes), 2)
        if abs(y - next_y) < min(size, next_size) / 2
    ]
    assert len(gaps) > 10
    assert min(gaps) > 0.3
