"""How the classes of a case differ in words, parts of speech and style."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from detector.analysis.campaigns.arrays import sort_unique
from detector.analysis.linguistics import lexical, parts_of_speech
from detector.analysis.linguistics.tagger import INSTALL_HINT, find_tagger
from detector.analysis.linguistics.word_index import index_words
from detector.reporting import formatting
from detector.reporting.palette import get_class_colour
from detector.reporting.word_clouds import render_word_cloud
from detector.scoring.detector import ProgressCallback
from detector.ui import address, charts, controls, jobs, linguistics_charts, models, tables, text
from detector.ui.state import CaseContext

MAX_TAGGED_POSTS = 10_000
_NARROW_FILTER_SHARE = 0.1
_CONTRAST_WORD_COUNT = 25
_CHART_WORD_COUNT = 7
_GROUPING_TITLES = {
    "verdict": "Verdict",
    "top_class": "Most probable class",
    "label": "True label",
    "true_class": "True class",
}


@dataclass(frozen=True)
class Grouping:
    """The scored `posts` of `context` that have a value in `column`, which is their class."""

    context: CaseContext
    posts: pd.DataFrame
    column: str

    @property
    def classes(self) -> pd.Series:
        """Each post's class."""
        return self.posts[self.column]

    @property
    def key(self) -> Hashable:
        """Part of the cache key of a result that depends on this grouping."""
        return self.column, self.context.version

    def format_name(self, name: str) -> str:
        """Return the display name of the class `name`."""
        if self.column == "verdict":
            return formatting.format_verdict_name(name)
        return formatting.format_class_name(name)


@dataclass(frozen=True)
class _WordCloud:
    title: str
    weights: dict[str, float]
    svg: str | None


def select_grouping(context: CaseContext) -> Grouping:
    """Return the grouping that the user selects. Stops the page if `context` has no scored post."""
    labels = context.posts.loc[context.posts["p_ai"].notna(), ["label", "true_class"]]
    if labels.empty:
        st.info("No post in this case could be scored, so there is nothing to describe.")
        st.stop()
    columns = ["verdict", "top_class"]
    if labels["label"].notna().any():
        columns.append("label")
    if labels["true_class"].nunique() > 2:
        columns.append("true_class")
    column = controls.bind_to_address(
        st.segmented_control,
        "group",
        "Group posts by",
        "verdict",
        options=columns,
        format_func=_GROUPING_TITLES.get,
        required=True,
    )
    return _build_grouping(context, column)


def prefetch_word_clouds(context: CaseContext) -> None:
    """Cache the clouds that the page shows first for `context`."""
    grouping = _build_grouping(context, "verdict")
    clouds = _build_word_clouds(grouping, list(_get_word_counts(grouping))[:2])
    _get_matching_labels(grouping, next(iter(clouds[-1].weights), ""))


def render_words(grouping: Grouping) -> None:
    """Show the clouds of two classes of `grouping`, their contrast, and the word search."""
    names = list(_get_word_counts(grouping))
    select_class = partial(
        controls.bind_to_address, st.selectbox, format_func=grouping.format_name, width=200
    )
    with st.container(horizontal=True):
        selected = [select_class("class", "Class", names[0], options=names)]
        if others := [name for name in names if name not in selected]:
            selected.append(select_class("versus", "Against", others[0], options=others))
    clouds = _build_word_clouds(grouping, selected)
    for column, cloud in zip(st.columns(3, gap="medium"), clouds, strict=False):
        with column, st.container(gap="xsmall"):
            st.subheader(formatting.escape_markdown(cloud.title), anchor=False)
            if cloud.svg:
                st.image(cloud.svg, width="stretch")
            else:
                st.caption("No words to show.")
    search_column = st.container()
    if others:
        chart_column, search_column = search_column.columns([1, 2], gap="medium")
        with chart_column:
            _render_contrast_chart(clouds[-1].weights, *selected)
    with search_column:
        _render_word_search(grouping, next(iter(clouds[-1].weights), ""))


def render_parts_of_speech(grouping: Grouping) -> None:
    """Show the tag profile of each class of `grouping`, and the posts richest in one tag."""
    if find_tagger() is None:
        st.info(INSTALL_HINT)
        return
    with jobs.show_progress_bar("Tagging parts of speech…") as on_progress:
        counts = get_tag_counts(grouping.context, on_progress)
    counts = counts[counts.index.isin(grouping.posts.index)]
    profile = parts_of_speech.compute_tag_profile(counts, grouping.classes[counts.index].tolist())
    figure = linguistics_charts.plot_tag_profile(profile, grouping.format_name)
    _render_clickable_chart(figure, "pos")
    sampling = " chosen at random" if len(counts) < len(grouping.posts) else ""
    post_count = formatting.format_count(len(counts), "post")
    text.render_caption(f"Means with 95% intervals, from {post_count}{sampling}.")

    names = parts_of_speech.TAG_NAMES
    tag = controls.bind_to_address(
        st.selectbox, "pos", "Posts richest in", names[0], options=names, width=260
    )
    shares = parts_of_speech.compute_tag_shares(counts)
    richest = shares[tag][shares[tag] > 0].sort_values(ascending=False, kind="stable")
    listed = grouping.posts.loc[richest.index].assign(share=richest)
    extra = {"share": tables.make_percent_column("Share")}
    post = tables.select_post(listed, "tag", ("label",), extra, 220)
    detector = models.get_selected_detector()
    reference = parts_of_speech.load_reference_profile(detector.directory.path)
    if post is not None and reference is not None:
        st.subheader("This post against the installed model's training posts", anchor=False)
        text.render_post_card(post)
        post_shares = shares.loc[[post.name]].iloc[0]
        figure = linguistics_charts.plot_tag_profile(reference, post_shares=post_shares)
        charts.render_chart(figure, "reference")


def get_tag_counts(
    context: CaseContext, on_progress: ProgressCallback | None = None
) -> pd.DataFrame:
    """Return the cached tag counts of at most `MAX_TAGGED_POSTS` scored posts of `context`.

    `on_progress` receives the number of posts tagged and the total.
    """

    def tag_posts() -> pd.DataFrame:
        texts = context.posts["clean"][context.posts["p_ai"].notna()]
        texts = texts.sample(min(len(texts), MAX_TAGGED_POSTS), random_state=0).sort_index()
        return parts_of_speech.count_tags(texts.tolist(), on_progress).set_axis(texts.index)

    return context.get_or_compute("tags", tag_posts)


def get_style_features(context: CaseContext) -> pd.DataFrame:
    """Return whether each post has each style feature, for the filtered posts of `context`."""

    def find_features(posts: pd.DataFrame) -> pd.DataFrame:
        # With each post as its own class, a rate is 0 or 1.
        return lexical.compute_style_rates(posts, posts.index.to_series()).T.astype(bool)

    return _get_post_features(context, "style", find_features)


def render_style(grouping: Grouping) -> None:
    """Show the post lengths and the style features of each class of `grouping`."""
    posts, classes = grouping.posts, grouping.classes
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Length", anchor=False)
        figure = linguistics_charts.plot_lengths(posts["words"], classes, grouping.format_name)
        charts.render_chart(figure, "lengths")
    with right:
        st.subheader("Style", anchor=False)
        rates = get_style_features(grouping.context).loc[posts.index].groupby(classes).mean().T
        columns = {
            name: tables.make_share_column(grouping.format_name(name), name)
            for name in rates.columns
        }
        tables.render_table(rates.reset_index(names=""), {"": "Posts that…", **columns})


def _get_post_features[T](
    context: CaseContext, name: str, compute: Callable[[pd.DataFrame], T]
) -> T:
    """Cache, as `name`, `compute` of a table that holds the filtered posts of `context`.

    That is the whole case, which then serves every filter, unless the filter is far cheaper.
    """
    is_narrow = len(context.posts) < _NARROW_FILTER_SHARE * len(context.batch)
    posts = context.posts if is_narrow else context.all_posts
    return context.get_or_compute(name, lambda: compute(posts), filtered=is_narrow)


def _index_words(posts: pd.DataFrame) -> pd.Series:
    """Return one categorical entry for each distinct word of each of `posts`, under its label."""
    rows, word_ids, vocabulary = index_words(posts["clean"].tolist())
    word_count = max(len(vocabulary), 1)
    rows, codes = np.divmod(sort_unique(rows * word_count + word_ids), word_count)
    labels = posts.index[rows]
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(vocabulary, dtype=object)), labels)


def _build_grouping(context: CaseContext, column: str) -> Grouping:
    posts = context.posts
    return Grouping(context, posts[posts["p_ai"].notna() & posts[column].notna()], column)


def _get_word_counts(grouping: Grouping) -> dict[str, Counter[str]]:
    """Return each class's document frequencies, those of `ai` and `human` first."""

    def count_by_class() -> dict[str, Counter[str]]:
        words = _get_post_features(grouping.context, "word index", _index_words)
        counts = {}
        for name in sorted(grouping.classes.unique(), key=lambda n: (n != "ai", n != "human", n)):
            labels = grouping.posts.index[grouping.classes == name]
            frequencies = words[words.index.isin(labels)].value_counts(sort=False)
            frequencies = frequencies[frequencies > 0]
            pairs = zip(frequencies.index.tolist(), frequencies.tolist(), strict=True)
            counts[str(name)] = Counter(dict(pairs))
        return counts

    return grouping.context.get_or_compute(("words", grouping.key), count_by_class)


def _build_word_clouds(grouping: Grouping, names: list[str]) -> list[_WordCloud]:
    """Return a cloud for each of `names`, then for two their contrast, weighted by z-score."""
    counts = _get_word_counts(grouping)

    def build_common_cloud(name: str) -> _WordCloud:
        weights = lexical.find_common_words(counts[name])
        svg = render_word_cloud(weights, dict.fromkeys(weights, get_class_colour(name)))
        post_count = formatting.format_count(int((grouping.classes == name).sum()), "post")
        return _WordCloud(f"{grouping.format_name(name)} · {post_count}", weights, svg)

    def build_contrast_cloud(first: str, second: str) -> _WordCloud:
        table = lexical.compute_word_z_scores(counts[first], counts[second])
        ranked = dict(zip(table["word"].tolist(), table["z"].tolist(), strict=True))
        z_scores = _take_extremes(ranked, _CONTRAST_WORD_COUNT)
        colours = {
            word: get_class_colour(first if z > 0 else second) for word, z in z_scores.items()
        }
        svg = render_word_cloud({word: abs(z) for word, z in z_scores.items()}, colours)
        return _WordCloud("What sets them apart", z_scores, svg)

    builders = [((name,), partial(build_common_cloud, name)) for name in names]
    contrast = [(tuple(names), partial(build_contrast_cloud, *names))] if len(names) == 2 else []
    return [
        grouping.context.get_or_compute(("cloud", grouping.key, key), build)
        for key, build in [*builders, *contrast]
    ]


def _take_extremes(ranked: dict[str, float], count: int) -> dict[str, float]:
    items = list(ranked.items())
    return dict(items[:count] + items[-count:])


def _render_contrast_chart(z_scores: dict[str, float], first: str, second: str) -> None:
    extremes = _take_extremes(z_scores, _CHART_WORD_COUNT)
    colours = [get_class_colour(first if z > 0 else second) for z in extremes.values()]
    title = "z-score (click a bar for its posts)"
    figure = charts.plot_bars(list(extremes), list(extremes.values()), colours, title)
    _render_clickable_chart(figure, "word")


def _render_clickable_chart(figure: go.Figure, parameter: str) -> None:
    """Show `figure`, and write a clicked bar's value to the address as `parameter`."""
    current = address.get_value(parameter)
    # The key changes with the value, which clears the click once it is applied.
    key = controls.build_key(f"{parameter}-chart", current)
    if (clicked := charts.render_chart(figure, key, clickable=True)) and clicked != current:
        address.update(**{parameter: clicked})
        st.rerun()


def _get_matching_labels(grouping: Grouping, query: str) -> pd.Index:
    labels = _get_post_features(
        grouping.context,
        f"phrase {query}",
        lambda posts: lexical.find_posts_with_phrase(posts, query).index,
    )
    return labels[labels.isin(grouping.posts.index)]


def _render_word_search(grouping: Grouping, default_query: str) -> None:
    typed_query = controls.bind_to_address(
        st.text_input, "word", "Posts with a word or phrase", "", type="search"
    )
    if not (query := typed_query.strip() or default_query):
        return
    matches = grouping.posts.loc[_get_matching_labels(grouping, query)]
    match_counts = matches[grouping.column].value_counts()
    by_class = ", ".join(
        f"{grouping.format_name(str(name))} {match_counts.get(name, 0):,} of {total:,}"
        for name, total in grouping.classes.value_counts().sort_index().items()
    )
    text.render_caption(f"Posts with “{query}”: {by_class}")
    tables.select_post(matches, "word", ("label",), height=270)
