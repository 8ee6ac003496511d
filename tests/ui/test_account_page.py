import pytest
from app_helpers import (
    create_case,
    find_widget,
    get_note_fields,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN
from investigation_helpers import get_investigation, get_investigation_batch

from detector.cases.store import CaseStore

AUTHOR = "example_casual_1"


@pytest.fixture
def case():
    return CaseStore().create_case("Pump", get_investigation_batch())


def get_link_labels(app) -> list[str]:
    return [link.proto.label.replace("\\", "") for link in app.main.get("page_link")]


def test_summary_gives_verdict_ring_activity_posts_and_note(case):
    case.set_note("account", AUTHOR, "made last week")
    app = visit_page("account", case, account=f"@{AUTHOR.upper()}")
    html = get_rendered_html(app)
    assert app.main.title[0].value.replace("\\", "") == f"Account: {AUTHOR}"
    assert '<div class="ft-verdict">AI, model unknown</div><div class="ft-small">5 posts' in html
    assert "Cashtags: $ZQRA (5)" in html
    assert any("of ring 2, 8 accounts" in label for label in get_link_labels(app))
    assert len(app.get("plotly_chart")) == 2
    assert len(get_tables(app)[0]) == 5
    assert get_note_fields(app)["account", AUTHOR] == "made last week"
    run_page(find_widget(app.toggle, "Pin to report").set_value(True))
    assert case.read_annotations().pins == (("account", AUTHOR),)


def test_low_scores_are_no_sign_of_ai_and_reposts_are_unscored():
    posts = get_investigation().table.query("author.str.contains('user')")["text"][:6].tolist()
    case = create_case(text=[*posts, f"RT @ann: {AI}"], author=["ann"] * 6 + ["bob"])
    for author, verdict in (("ann", "No sign of AI<"), ("bob", "Unscored: only reposts")):
        html = get_rendered_html(visit_page("account", case, "Links", account=author))
        assert f'<div class="ft-verdict">{verdict}' in html


def test_partners_and_links(case):
    partners = get_tables(visit_page("account", case, "Partners", account=AUTHOR))[0]
    members = set(get_investigation().rings["synchronised"]) - {AUTHOR}
    assert set(partners["Account"][partners["In the same ring"] == "Yes"]) == members
    links = get_tables(visit_page("account", case, "Links", account=AUTHOR))[0]
    assert links.to_numpy().tolist() == [["zqra.example/presale", "Link", "1", "11"]]


def test_export_columns_give_the_first_and_latest_value_in_time():
    case = create_case(
        text=[AI, HUMAN, AI],
        author=["ann", "ann", "bob"],
        time=["2026-03-09", "2026-03-02", "2026-03-20"],
        followers=["950", "12", "7"],
        location=["", "", "Oslo"],
    )
    table = get_tables(visit_page("account", case, "Export columns", account="ann"))[0]
    assert table.to_numpy().tolist() == [["followers", "12", "950"]]


def test_other_cases_are_those_with_the_account():
    case = create_case(text=[AI], author=["ann"])
    create_case(name="March", text=[AI, HUMAN], author=["@Ann", "ann"])
    create_case(name="April", text=[AI], author=["bob"])
    app = visit_page("account", case, "Other cases", account="ann")
    assert get_link_labels(app) == ["March · 2 posts · Inconclusive"]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ({"account": "eve"}, "This case has no post by eve"),
        ({"account": "ann", "author": "bob"}, "The filter excludes every post by ann"),
    ],
)
def test_missing_account_is_explained(address, message):
    app = visit_page("account", create_case(text=[AI, HUMAN], author=["ann", "bob"]), **address)
    assert message in app.main.warning[0].value
    assert not app.main.tabs


def test_same_writer_offers_disjoint_sides_and_says_why_it_cannot_tell(case):
    app = visit_page("account", case, "Same writer?", account=AUTHOR)
    assert "example_casual_2" in find_widget(app.selectbox, "With").options
    address = {"account": AUTHOR, "side": "Its ring", "other": "ring:example_leader"}
    app = visit_page("account", case, "Same writer?", **address)
    assert not any("casual" in option for option in find_widget(app.selectbox, "With").options)
    assert "Cannot tell: it needs 20 other accounts" in get_rendered_html(app)


def test_same_writer_finds_a_shared_style():
    posts = get_investigation().table.query("author.str.contains('user')")["text"][:110].tolist()
    texts = [f"~~ {post.upper().replace(' ', ' ~ ')} ~~" for post in posts[:10]] + posts[10:]
    case = create_case(text=texts, author=[f"user{index // 5}" for index in range(110)])
    app = visit_page("account", case, "Same writer?", account="user0", other="account:user1")
    assert "Probably the same writer" in get_rendered_html(app)
