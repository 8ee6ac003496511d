"""Time the app in Chromium: first verdicts, page switches and filters, and a very large case.

The posts are the corpus's, with simulated accounts and times. Run it on an idle machine.
"""

import argparse
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from detector import Detector
from detector.cases.store import CaseStore
from detector.common.paths import ROOT_DIRECTORY
from detector.ingest.dataset import load_files
from detector.research.benchmarks.campaign_feeds import START, FeedGenerator, TextPools
from detector.scoring.batch import Batch

SECTIONS = ("upload", "pages", "large")
UPLOAD_POST_COUNT, PAGES_POST_COUNT, LARGE_POST_COUNT = 10_000, 50_000, 200_000
PAGES = ("Explain", "Campaigns", "Linguistics", "Notes", "Report", "Errors", "Compare", "Cases")
_AI_SHARE = 0.1
_AI_POSTS_PER_ACCOUNT = 20
_WARM_UP_MS = 15_000  # the models load in the background while a user chooses a file
_IS_IDLE_JS = (
    "() => document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning'"
)
# Timed in the browser, because a short run could start and end between two polls.
_OBSERVER_JS = """() => {
  window.observer?.disconnect();
  window.started = null;
  for (const type of ['click', 'keydown'])
    addEventListener(type, () => window.started ??= performance.now(), {capture: true, once: true});
  window.finished = null;
  const app = document.querySelector('[data-testid=stApp]');
  window.observer = new MutationObserver(() => {
    window.finished = app.dataset.testScriptState === 'notRunning' ? performance.now() : null;
  });
  window.observer.observe(app, {attributeFilter: ['data-test-script-state']});
}"""


def parse_arguments() -> argparse.Namespace:
    """Return the command line's options."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus's posts.parquet")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--model", default="deberta", help="scores the upload")
    parser.add_argument("--case-model", default="baseline", help="scores the two large cases")
    parser.add_argument("--pause", type=float, default=20, help="seconds spent reading Detect")
    parser.add_argument("--cache", type=Path, help="a directory that keeps the files between runs")
    return parser.parse_args()


def write_feed(corpus_path: Path, post_count: int, directory: Path) -> Path:
    """Return a CSV file in `directory` of `post_count` labelled posts from `corpus_path`."""
    if (path := directory / f"{post_count}.csv").exists():
        return path
    generator = FeedGenerator(TextPools.from_corpus(pd.read_parquet(corpus_path)), 30, seed=0)
    ai_count = int(_AI_SHARE * post_count)
    posts = [(*post, "human") for post in generator.generate_organic_posts(post_count - ai_count)]
    posts += [
        (f"bot{index // _AI_POSTS_PER_ACCOUNT}", seconds, generator.draw_ai_text(), "ai")
        for index, seconds in enumerate(generator.draw_times(post_count - len(posts)))
    ]
    table = pd.DataFrame(posts, columns=["author", "time", "text", "label"]).sort_values("time")
    table["time"] = (START + pd.to_timedelta(table["time"], "s")).dt.floor("s")
    table.assign(id=range(len(table))).to_csv(path, index=False)
    return path


def write_case(feed_path: Path, model: str) -> Path:
    """Return a case file, beside `feed_path`, of that file's posts scored by `model`."""
    detector, store = Detector.load(model), CaseStore()
    store.directory = feed_path.parent
    case = store.get_case(f"{feed_path.stem}-{detector.info.fingerprint}")
    if not case.path.exists():
        dataset = load_files([(feed_path.name, feed_path)])
        batch = Batch.score(detector, dataset, dataset.get_columns())
        store.create_case(feed_path.name, batch, case=case)
    return case.path


def print_seconds(seconds: float, name: str) -> None:
    """Print one line of the results: `seconds` and `name`."""
    print(f"{seconds:7.2f} s  {name}", flush=True)


def time_action(page: Page, name: str, action: Callable[[], object]) -> float:
    """Print as `name`, and return, the seconds from `action` to the end of the runs in `page`."""
    page.evaluate(_OBSERVER_JS)
    action()
    while True:
        page.wait_for_function("window.finished", polling=100)
        page.wait_for_timeout(700)  # another run may follow
        if milliseconds := page.evaluate("window.finished && window.finished - window.started"):
            print_seconds(milliseconds / 1000, name)
            return float(milliseconds / 1000)


def time_visit(page: Page, title: str, name: str) -> float:
    """Time, as `name`, a click on the link to the page `title` in `page`."""
    link = page.locator(".st-key-navigation").get_by_role("link", name=title)
    return time_action(page, name, lambda: link.dispatch_event("click"))


@contextmanager
def open_app(model: str, case_path: Path | None = None) -> Iterator[Page]:
    """Yield a tab on a new server with `model`: on its first screen, or on the case `case_path`."""
    sys.path.append(str(ROOT_DIRECTORY / "tests/ui"))
    with TemporaryDirectory() as home, sync_playwright() as playwright:
        if case_path:
            (directory := Path(home, "cases", "local")).mkdir(parents=True)
            shutil.copy(case_path, directory)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        started = time.perf_counter()
        with import_module("browser_helpers").serve_app(home, FINTWEET_MODEL=model) as url:
            page.goto(url)
            page.get_by_role("button", name="Check posts").wait_for()
            if not case_path:
                print_seconds(time.perf_counter() - started, "launch to the first screen")
            page.wait_for_function(_IS_IDLE_JS)
            page.wait_for_timeout(_WARM_UP_MS)
            if case_path:
                link = page.locator(".st-key-recent-cases").get_by_role("link")
                time_action(page, "open the saved case", lambda: link.dispatch_event("click"))
            yield page


def time_upload(feed_path: Path, model: str) -> None:
    """Time one pasted post, and the first verdicts by `model` after uploading `feed_path`."""
    with open_app(model) as page:
        page.get_by_label("Paste posts").fill("Exciting times ahead for investors this year!")
        check = page.get_by_role("button", name="Check posts")
        time_action(page, "one pasted post, explained", lambda: check.dispatch_event("click"))
        page.get_by_role("button", name="New case").click()
        page.get_by_label("Paste posts").wait_for()
        started = time.perf_counter()
        page.locator("input[type=file]").last.set_input_files(feed_path)
        page.wait_for_function("document.querySelector('tr[data-id]')", polling=20)
        print_seconds(time.perf_counter() - started, "FIRST VERDICTS after the upload")


def time_filters(page: Page) -> list[float]:
    """Return the time of each kind of filter on Detect, in `page`."""

    def time_choice(name: str, label: str, option_index: int) -> float:
        page.get_by_role("combobox", name=label).click()
        option = page.get_by_role("option").nth(option_index)
        option.wait_for()
        return time_action(page, name, option.click)

    def time_click(name: str, role: str, label: str) -> float:
        control = page.get_by_role(role, name=label, exact=True)  # type: ignore[arg-type]
        return time_action(page, name, lambda: control.dispatch_event("click"))

    row = page.locator("tr[data-id]").nth(2)
    times = [time_action(page, "select a post", lambda: row.dispatch_event("click"))]
    times.append(time_choice("sort", "Order", 1))
    search = page.get_by_placeholder("Search", exact=True)
    for query in ("bitcoin", ""):
        search.fill(query)
        times.append(time_action(page, f"search {query!r}", lambda: search.press("Enter")))
    page.get_by_role("button", name="Filter the case").click()
    times.append(time_choice("filter the case by a cashtag", "Cashtags", 1))
    page.get_by_role("heading", level=1).click()
    times.append(time_visit(page, "Campaigns", "Campaigns under that filter"))
    times.append(time_visit(page, "Detect", "Detect under that filter"))
    clear = page.get_by_role("button", name="Clear filter")
    times.append(time_action(page, "clear the filter", lambda: clear.dispatch_event("click")))
    times.append(time_choice("filter by verdict", "Verdicts", 2))
    times.append(time_click("strictness", "radio", "5%"))
    return times


def time_pages(case_path: Path, model: str, pause: float) -> None:
    """Time every page and filter on `case_path`, by `model`, after `pause` seconds on Detect."""
    with open_app(model, case_path) as page:
        page.wait_for_timeout(pause * 1000)
        times = {
            when: [time_visit(page, title, f"{title}, {when}") for title in (*PAGES, "Detect")]
            for when in ("first visit", "later visit")
        }
        times["filter"] = time_filters(page)
    for kind, seconds in times.items():
        print_seconds(max(seconds), f"SLOWEST {kind.upper()}")


def main() -> None:
    """Print the timings of each requested section."""
    arguments = parse_arguments()
    with TemporaryDirectory() as temporary_directory:
        directory = arguments.cache or Path(temporary_directory)
        directory.mkdir(parents=True, exist_ok=True)
        model = arguments.case_model
        if "upload" in arguments.sections:
            print(f"An upload of {UPLOAD_POST_COUNT:,} posts, {arguments.model}", flush=True)
            time_upload(write_feed(arguments.corpus, UPLOAD_POST_COUNT, directory), arguments.model)
        if "pages" in arguments.sections:
            print(f"A case of {PAGES_POST_COUNT:,} posts, {model}", flush=True)
            case_path = write_case(write_feed(arguments.corpus, PAGES_POST_COUNT, directory), model)
            time_pages(case_path, model, arguments.pause)
        if "large" in arguments.sections:
            print(f"A case of {LARGE_POST_COUNT:,} posts, {model}", flush=True)
            case_path = write_case(write_feed(arguments.corpus, LARGE_POST_COUNT, directory), model)
            for title in ("Campaigns", "Report"):
                with open_app(model, case_path) as page:
                    time_visit(page, title, f"FIRST VISIT TO {title.upper()}, with no pause")


if __name__ == "__main__":
    main()
