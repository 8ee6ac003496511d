"""Time each feature through the Python API and the command, at 1, 1,000 and 100,000 posts.

Usage: python scripts/time_features.py CORPUS [MODEL [POSTS...]]

The posts are CORPUS's texts in a simulated feed. MODEL is `baseline` by default, so that the
network does not hide the rest; adapting uses `fast` on at most 10,000 of them.
Prints a Markdown table of seconds.
"""

import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from detector import Detector, read_posts
from detector.analysis.campaigns.changes import compare_findings
from detector.analysis.campaigns.findings import Findings
from detector.analysis.evaluation import comparison, errors, metrics, slices, thresholds
from detector.analysis.linguistics import lexical, parts_of_speech, tagger
from detector.analysis.pan.pairs import compare_pairs
from detector.cases.filters import CaseFilter
from detector.cases.store import CaseStore
from detector.common.paths import resolve_corpus_path
from detector.ingest.dataset import append_dataset, load_files
from detector.models.manifest import resolve_model_path
from detector.reporting.investigation import Investigation
from detector.reporting.tables import encode_table
from detector.reporting.word_clouds import render_word_cloud
from detector.research.benchmarks.campaign_feeds import START, FeedGenerator, TextPools
from detector.scoring.batch import Batch
from detector.training.adaptation.adapt import adapt_model
from detector.ui.panels.linguistics import MAX_TAGGED_POSTS

_POST_COUNTS = (1, 1_000, 100_000)
# Recalibrating and adapting refuse a smaller batch.
_MIN_FITTED_POST_COUNT = 200
_MAX_ADAPTED_POST_COUNT = 10_000
_AI_SHARE = 0.1
_DAY_COUNT = 14
# `{}` is the model's option. Commands on the case leave out scoring, which `score` times.
_COMMANDS = (
    "score posts.csv -o out.csv {}",
    "campaigns posts.fintweet",
    "evaluate posts.fintweet",
    "report posts.fintweet -o out.html {}",
    "verify pairs.jsonl {}",
)
_FITTING_COMMANDS = ("recalibrate posts.csv -o out.json {}", "adapt sample.csv -o out --model fast")

type Step = tuple[str, Callable[[], object]]


def generate_posts(pools: TextPools, post_count: int, seed: int) -> pd.DataFrame:
    """Return `post_count` labelled posts with ids, authors and times, from `pools` and `seed`."""
    generator = FeedGenerator(pools, _DAY_COUNT, seed)
    ai_count = max(min(post_count, 10), int(_AI_SHARE * post_count))
    organic = (
        generator.generate_organic_posts(post_count - ai_count) if post_count > ai_count else []
    )
    rows = [(*post, "human") for post in organic]
    for index, seconds in enumerate(generator.draw_times(ai_count)):
        rows.append((f"bot_{index // 10}", seconds, generator.draw_ai_text(), "ai"))
    posts = pd.DataFrame(rows, columns=["author", "time", "text", "label"])
    times = START + pd.to_timedelta(posts["time"].round(), unit="s")
    return posts.assign(time=times, id=posts.index + seed * 10**9).astype("str")


def time_call[T](seconds: dict[str, float], name: str, function: Callable[[], T]) -> T:
    """Return `function()`, and record its duration in `seconds` under `name`."""
    started = time.perf_counter()
    result = function()
    seconds[name] = time.perf_counter() - started
    print(f"{seconds[name]:7.2f} {name}", file=sys.stderr)
    return result


def time_api(
    table: pd.DataFrame, addition: pd.DataFrame, detector: Detector, fast: Detector
) -> dict[str, float]:
    """Time the API on `table` with `detector`, adding `addition` and adapting `fast`.

    Writes the files that the commands read into the working directory.
    """
    seconds: dict[str, float] = {}
    for suffix in (".csv", ".jsonl", ".parquet", ".xlsx"):
        Path(f"posts{suffix}").write_bytes(encode_table(table, suffix))
        time_call(seconds, f"Read {suffix}", partial(read_posts, f"posts{suffix}"))
    dataset = load_files([("posts.csv", Path("posts.csv"))])
    batch = time_call(
        seconds, "Score", lambda: Batch.score(detector, dataset, dataset.get_columns())
    )
    posts = time_call(seconds, "Verdicts, times and labels", lambda: batch.posts)
    store = CaseStore()
    case = time_call(seconds, "Save a case", lambda: store.create_case("Timed", batch))
    content = time_call(seconds, "Export a case", case.export_bytes)
    Path("posts.fintweet").write_bytes(content)
    investigation = Investigation("Timed", batch, lambda: detector)
    findings, authors = investigation.findings, posts["author"].value_counts().index.tolist()
    texts = posts["text"].tolist()
    pairs = pd.DataFrame({"text1": texts[::2], "text2": texts[::-2]})
    pairs.reset_index(names="id").to_json("pairs.jsonl", orient="records", lines=True)

    def add_posts() -> None:
        added = load_files([("more.csv", encode_table(addition, ".csv"))])
        merged = append_dataset(dataset, batch.columns, added)
        extended = batch.extend(detector, merged.dataset, merged.columns)
        case.append_posts(extended, len(batch))
        compare_findings(findings, Findings(extended))

    def analyse_words() -> None:
        words = lexical.find_common_words(lexical.count_document_frequencies(posts["clean"]))
        render_word_cloud(words, dict.fromkeys(words, "black"))
        lexical.compute_style_rates(posts, posts["verdict"])

    def list_steps() -> Iterator[Step]:
        for suffix in (".csv", ".jsonl", ".parquet", ".xlsx"):
            yield f"Write {suffix}", partial(encode_table, batch.results, suffix)
        yield "Import a case", lambda: store.import_case("posts.fintweet", content)
        yield "Reopen a case", lambda: case.load_batch().posts
        yield "Correct every label", lambda: case.set_labels(posts.index, "ai")
        yield "Filter by cashtag", lambda: CaseFilter(cashtags=("$SPY",)).select(posts)
        yield "Explain one post", lambda: detector.explain(texts[-1])
        yield "Accounts, clusters, rings and bursts", findings.to_dict
        yield "Timeline", findings.build_timeline
        yield "Account profile", lambda: findings.build_account_profile(authors[0])
        if len(authors) > 1:
            yield "Compare writers", lambda: findings.compare_writers(authors[:1], authors[1:2])
        yield "Add a tenth more posts, and list the changes", add_posts
        yield "Report", investigation.render_report
        yield "Error metrics", lambda: metrics.evaluate_posts(posts)
        yield "Weak slices", lambda: slices.find_weak_slices(posts, table.drop(columns="text"))
        yield "Threshold sweep", lambda: thresholds.sweep_thresholds(batch, posts["label"])
        yield "Nearest correct posts", lambda: errors.find_nearest_correct(posts, len(posts) - 1)
        yield "Compare two models' results", lambda: comparison.join_results(posts, posts)
        yield "Words, a cloud and style", analyse_words
        if tagger.find_tagger():
            sample = posts["clean"].head(MAX_TAGGED_POSTS).tolist()
            name = f"Parts of speech, of at most {MAX_TAGGED_POSTS:,} posts"
            yield name, partial(parts_of_speech.count_tags, sample)
        yield "Pairs", lambda: compare_pairs(detector, texts[::2], texts[::-2])
        if len(posts) >= _MIN_FITTED_POST_COUNT:
            yield "Recalibrate", lambda: detector.recalibrated(table)
            labelled = table.sample(min(len(table), _MAX_ADAPTED_POST_COUNT), random_state=0)
            labelled.to_csv("sample.csv", index=False)
            name = f"Adapt, on at most {_MAX_ADAPTED_POST_COUNT:,} posts"
            yield name, lambda: adapt_model(fast, labelled)

    for name, function in list_steps():
        time_call(seconds, name, function)
    return seconds


def time_commands(table: pd.DataFrame, model_path: Path) -> dict[str, float]:
    """Time each command from launch to exit, on `time_api`'s files of `table`."""
    templates = _COMMANDS + _FITTING_COMMANDS * (len(table) >= _MIN_FITTED_POST_COUNT)
    commands = [template.format("--model model").split() for template in templates]
    commands.append(["explain", "--model", "model", "--", table["text"].iloc[-1]])
    Path("model").symlink_to(model_path)
    seconds: dict[str, float] = {}
    for arguments in commands:
        command = [sys.executable, "-m", "detector", *arguments]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        suffix = ", on the same sample" * ("sample.csv" in arguments)
        suffix += ", on a scored case" * ("posts.fintweet" in arguments)
        time_call(seconds, f"`fintweet {arguments[0]}`{suffix}", run)
    return seconds


def main(corpus: str, model: str = "baseline", *arguments: str) -> None:
    """Print each feature's seconds with `model`, for each post count in `arguments`."""
    warnings.simplefilter("ignore", UserWarning)  # the notes on the posts
    pools = TextPools.from_corpus(pd.read_parquet(resolve_corpus_path(corpus)))
    detector, fast = Detector.load(resolve_model_path(model).resolve()), Detector.load("fast")
    timings: dict[int, dict[str, float]] = {}
    # The first round only loads the libraries and the engines.
    for index, post_count in enumerate(
        [_MIN_FITTED_POST_COUNT, *map(int, arguments or _POST_COUNTS)]
    ):
        table = generate_posts(pools, post_count, seed=0)
        addition = generate_posts(pools, max(1, post_count // 10), seed=1)
        with TemporaryDirectory() as directory, chdir(directory):
            os.environ["FINTWEET_HOME"] = directory
            seconds = time_api(table, addition, detector, fast)
            if index:
                timings[post_count] = seconds | time_commands(table, detector.directory.path)
    print("| Posts |", " | ".join(f"{post_count:,}" for post_count in timings), "|")
    print("| --- " * (len(timings) + 1) + "|")
    for name in timings[max(timings)]:
        cells = (f"{row[name]:.2f}" if name in row else "–" for row in timings.values())
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
