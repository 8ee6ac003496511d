"""Retake the guide's screenshots on the tour's case. Run `fintweet setup` first.

python scripts/take_screenshots.py [--model fast] [--size 1920x1080] [--dark] [-o DIR] [PAGE...]
"""

import argparse
import shutil
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from detector.common.paths import ROOT_DIRECTORY
from detector.ingest.sample import get_sample_path

GUIDE_PAGES = ("Detect", "Explain", "Campaigns", "Errors")
_RENDER_DELAY_MS = 8000  # charts are drawn after the page's run has ended


def parse_arguments() -> argparse.Namespace:
    """Return the command line's options."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=GUIDE_PAGES, help="titles in the sidebar")
    parser.add_argument("--model", default="deberta")
    parser.add_argument("--size", default="1280x800")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("-o", dest="directory", type=Path, default=ROOT_DIRECTORY / "docs/images")
    return parser.parse_args()


def main() -> None:
    """Start the app on a temporary data directory, and save one image for each page."""
    arguments = parse_arguments()
    if not (sample_path := get_sample_path()).is_file():
        sys.exit(f"The tour's human sample {sample_path} is missing; run `fintweet data fetch`.")
    sys.path.append(str(ROOT_DIRECTORY / "tests/ui"))
    helpers = import_module("browser_helpers")
    width, height = map(int, arguments.size.split("x"))
    arguments.directory.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory() as data_directory,
        helpers.serve_app(data_directory, FINTWEET_MODEL=arguments.model) as url,
        sync_playwright() as playwright,
    ):
        shutil.copy(sample_path, data_directory)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport={"width": width, "height": height},
            color_scheme="dark" if arguments.dark else "light",
        )
        page.set_default_timeout(helpers.TIMEOUT_MS)
        page.goto(url)
        helpers.load_examples(page)
        page.get_by_role("button", name="End tour").click()
        page.get_by_role("button", name="End tour").wait_for(state="hidden")
        for title in arguments.pages:
            helpers.navigate_to_page(page, title)
            page.mouse.move(width - 1, height - 1)
            helpers.wait_until_idle(page)
            page.wait_for_timeout(_RENDER_DELAY_MS)
            page.screenshot(path=arguments.directory / f"{title.lower()}.png")


if __name__ == "__main__":
    main()
