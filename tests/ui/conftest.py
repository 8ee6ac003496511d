import os
import shutil
from urllib.parse import urlsplit

import pytest
from fakes import make_fake_detector, skip_unless_available


@pytest.fixture(autouse=True)
def fake_default_model(monkeypatch):
    """Make the keyword model of tests/fakes.py the default in pages that run in this process."""
    from detector.ui import models, state

    load_detector, fake = models.load_detector, make_fake_detector()
    monkeypatch.setenv("FINTWEET_MODEL", "fake")
    monkeypatch.setattr(
        models,
        "load_detector",
        lambda name, on_download=None: (fake, []) if name == "fake" else load_detector(name),
    )
    state.RESULT_CACHE.clear()


@pytest.fixture(autouse=True)
def configure_app_test(monkeypatch):
    # Each AppTest would scan every installed package for components.
    components = "streamlit.components.v2.component_manager.BidiComponentManager"
    monkeypatch.setattr(f"{components}.discover_and_register_components", lambda *_, **__: None)
    # As `fintweet app` does. AppTest alone would run a file in pages/ without app.py.
    manager = "streamlit.runtime.pages_manager.PagesManager"
    monkeypatch.setattr(f"{manager}.is_pages_directory_enabled", False)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("FINTWEET_BROWSER") or next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    skip_unless_available(path, "Chromium, so the browser run was skipped")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    """The URL of one server that all browser tests share."""
    from browser_helpers import serve_app

    with serve_app(tmp_path_factory.mktemp("server")) as url:
        yield url


@pytest.fixture
def blank_page(browser):
    """A new tab, which fails the test if it shows a traceback or contacts another host."""
    from browser_helpers import TIMEOUT_MS

    context, external_urls = browser.new_context(viewport={"width": 1280, "height": 800}), []
    context.set_default_timeout(TIMEOUT_MS)

    def abort_request(route):
        external_urls.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), abort_request)
    page = context.new_page()
    yield page
    assert page.get_by_test_id("stException").count() == 0
    assert external_urls == []
    context.close()


@pytest.fixture
def page(blank_page, address):
    """A tab on the shared server's first screen."""
    blank_page.goto(address)
    return blank_page
