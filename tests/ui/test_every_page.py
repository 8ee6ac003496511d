"""What holds on every page. Each page's own content is tested in test_<page>_page.py."""

import pytest
from app_helpers import create_case, get_page_text, get_rendered_html, visit_page
from fakes import AI, HUMAN, MARKUP_POST, make_batch, make_fake_detector

from detector.cases.store import CaseStore
from detector.common.paths import ROOT_DIRECTORY

PAGES = sorted(page.stem for page in (ROOT_DIRECTORY / "pages").glob("*.py"))
POSTS = {
    "mixed": [*(f"{text} {n}" for n in range(12) for text in (AI, HUMAN)), MARKUP_POST, ""],
    "one post": [MARKUP_POST],
    "nothing scorable": ["", "gm"],
}


@pytest.fixture(params=POSTS)
def case(request):
    rows = range(len(POSTS[request.param]))
    return create_case(
        name="<i>$case$",
        text=POSTS[request.param],
        author=[f"<b>${row % 2}$" for row in rows],
        label=[("human", "gpt", "llama")[row % 3] for row in rows],
        time=[f"2024-03-{row + 1:02} 10:00" for row in rows],
    )


def visit_every_tab(page, case, **address):
    app = visit_page(page, case, **address)
    yield app
    for tab in app.main.tabs[1:]:
        yield visit_page(page, case, tab.label, **address)


@pytest.mark.parametrize("page", PAGES)
def test_without_a_case_a_page_says_what_it_needs(page):
    app = visit_page(page)
    assert app.main.title
    assert app.main.info or page in ("detect", "model")
    assert not app.error


@pytest.mark.parametrize("page", PAGES)
def test_users_text_stays_text(case, page):
    for app in visit_every_tab(page, case, account="<b>$0$"):
        html = get_rendered_html(app)
        assert app.main.title
        assert not app.error
        assert "&lt;i&gt;$case$" in html
        assert "<img src=x" not in html
        assert "<b>$" not in html
        assert not any("<img" in element.value.replace("\\<", "") for element in app.markdown)


@pytest.mark.parametrize("page", PAGES)
def test_a_replaced_model_is_announced(page):
    case = create_case(make_fake_detector("earlier"), text=[AI, HUMAN], author=["a", "b"])
    app = visit_page(page, case, account="a")
    assert "was replaced" in app.main.warning[0].value
    assert app.button("rescore-replaced").label == "Rescore"
    assert not app.error


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"cases", "model"}))
def test_the_filter_hides_other_accounts_posts(page):
    case = create_case(
        text=[f"{text} {word}" for word in ("zebra", "otter") for text in (AI, HUMAN)],
        author=["hidden", "hidden", "shown", "shown"],
        label=["human", "ai"] * 2,
    )
    for app in visit_every_tab(page, case, author="shown", account="shown"):
        assert "Filtered to 2 of 4 posts: @shown" in get_rendered_html(app)
        assert "zebra" not in get_rendered_html(app)
        assert not app.error


def test_signed_in_users_cannot_open_each_others_cases(monkeypatch):
    case = CaseStore("https://id.invalid first").create_case("Private", make_batch(text=[AI]))
    monkeypatch.setattr("detector.ui.access.is_sign_in_configured", lambda: True)

    def visit_as(**claims):
        monkeypatch.setattr("streamlit.user", claims | {"iss": "https://id.invalid"})
        return visit_page(case=case)

    assert visit_as(is_logged_in=False).title[0].value == "Sign in"
    assert AI in get_page_text(visit_as(is_logged_in=True, sub="first"))
    assert AI not in get_page_text(visit_as(is_logged_in=True, sub="second"))
