import json
from unittest import mock

import pandas as pd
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
from investigation_helpers import find_handles, get_investigation, get_investigation_batch

from detector.analysis.campaigns.findings import Findings
from detector.cases.store import CaseStore
from detector.ui import campaign_charts

RINGS = get_investigation().rings


@pytest.fixture(scope="module")
def findings():
    return Findings(get_investigation_batch())


@pytest.fixture
def case():
    return CaseStore().create_case("Pump", get_investigation_batch())


def get_listed_posts(app) -> list[int]:
    return [int(label) for label in get_tables(app)[-1].index]


def get_figure(app) -> dict:
    return json.loads(app.get("plotly_chart")[0].proto.spec)


def test_rings_are_listed_with_members_graph_and_evidence(case, findings):
    app = visit_page("campaigns", case)
    table = get_tables(app)[0]
    assert table["Accounts"].tolist() == ["9", "8", "6"]
    assert table["Verdict"].tolist()[:2] == ["AI", "AI"]
    assert table["Verdict"].iloc[2] != "AI"
    assert table["First poster"].iloc[0] == "example_leader"
    assert "Rings<b>3</b>" in get_rendered_html(app)
    assert sorted(get_figure(app)["data"][1]["text"]) == sorted(RINGS["puppets"])
    assert get_listed_posts(app) == list(findings.rings[0].post_indices)


def test_ring_is_addressed_by_any_member_and_takes_a_pin_and_a_note(case):
    case.set_note("ring", "example_paster_2", "one script")
    app = visit_page("campaigns", case, ring="example_paster_5")
    assert find_handles(get_tables(app)[1].to_string()) == set(RINGS["pasters"])
    assert get_note_fields(app)["ring", "example_paster_2"] == "one script"
    run_page(find_widget(app.toggle, "Pin to report").set_value(True))
    ((kind, target),) = case.read_annotations().pins
    assert (kind, target in RINGS["pasters"]) == ("ring", True)


def test_evidence_narrows_to_one_event_or_pair(case, findings):
    ring = findings.rings[0]
    app = visit_page("campaigns", case)
    run_page(find_widget(app.selectbox, "Evidence").select_index(1))
    assert get_listed_posts(app) == list(ring.events[0].post_indices)
    edge = ring.edges[-1]
    app = visit_page("campaigns", case, evidence=f"edge:{campaign_charts.get_edge_id(edge)}")
    assert get_listed_posts(app) == list(edge.post_indices)
    assert find_handles(get_tables(app)[1].to_string()) == {edge.source, edge.target}


def test_bursts_are_those_of_the_findings(case, findings):
    app = visit_page("campaigns", case, "Bursts")
    table = get_tables(app)[0]
    assert table["Posts"].tolist() == [str(burst.post_count) for burst in findings.bursts]
    assert "$ZQRA" in set(table["Cashtag"])
    app = visit_page("campaigns", case, "Bursts", burst=table.index[-1])
    assert get_listed_posts(app) == list(findings.bursts[-1].post_indices)


def test_timeline_zooms_to_minutes_around_the_selected_time(case, findings):
    posts = findings.posts[findings.posts["author"].isin(RINGS["synchronised"])]
    time = posts["time"].iloc[0]
    address = {"series": "$ZQRA", "at": time.isoformat()}
    assert get_listed_posts(visit_page("campaigns", case, "Timeline", **address)) == list(
        posts.index[:8]
    )
    app = visit_page("campaigns", case, "Timeline", span="Hour", **address)
    in_minute = posts[posts["time"].dt.floor("min") == time.floor("min")]
    assert get_listed_posts(app) == list(in_minute.index)
    assert len(in_minute) < 8
    start, end = map(pd.Timestamp, get_figure(app)["layout"]["xaxis"]["range"])
    assert end - start == pd.Timedelta(hours=1)


@pytest.mark.parametrize("time", ["soon", "1999-01-01", "9999-01-01"])
def test_timeline_lists_posts_whatever_time_the_address_holds(case, time):
    assert get_listed_posts(visit_page("campaigns", case, "Timeline", span="Day", at=time))


@pytest.mark.parametrize(
    ("content", "has_line", "message"),
    [
        (b"date,close\n2026-03-03,1\n2026-03-09,4\n", True, ""),
        (b"date,close\n2020-03-03,1\n2020-03-09,4\n", True, "outside this chart"),
        (b"date,volume\n2026-03-03,1\n", False, "has no price column"),
    ],
)
def test_price_file_is_drawn_or_explained(case, content, has_line, message):
    file = mock.Mock(file_id="1", getvalue=lambda: content)
    file.name = "prices.csv"
    with mock.patch("streamlit.file_uploader", return_value=file):
        app = visit_page("campaigns", case, "Timeline")
    assert ("Price" in [trace.get("name") for trace in get_figure(app)["data"]]) == has_line
    messages = [element.value for element in (*app.main.warning, *app.main.error)]
    assert [message in shown for shown in messages] == [True] * bool(message)


def test_thinned_prices_keep_a_spike():
    times = pd.date_range("2026-03-02", periods=50_000, freq="min", tz="UTC")
    prices = pd.Series(1.0, times)
    prices.iloc[12_345] = 9
    visible = campaign_charts.select_visible_prices(prices, (times[0], times[-1]))
    assert len(visible) <= 1000
    assert visible.idxmax() == times[12_345]


def test_accounts_show_pooled_verdicts_and_the_selected_ones_posts(case, findings):
    app = visit_page("campaigns", case, "Accounts", account="example_casual_3")
    table = get_tables(app)[0]
    assert set(table["Account"][table["Verdict"] == "AI"]) == set(RINGS["synchronised"])
    assert find_handles(get_tables(app)[1].to_string()) == {"example_casual_3"}
    assert len(get_listed_posts(app)) == 5


def test_clusters_list_the_pasted_message(case):
    app = visit_page("campaigns", case, "Clusters")
    cluster = get_tables(app)[0].iloc[0]
    assert (cluster["Posts"], cluster["Accounts"]) == ("14", "6")
    assert find_handles(get_tables(app)[1].to_string()) == set(RINGS["pasters"])


@pytest.mark.parametrize(
    ("tab", "message"),
    [
        ("Rings", "needs an author column"),
        ("Bursts", "needs a time column"),
        ("Timeline", "needs a time column"),
        ("Accounts", "needs an author column"),
        ("Clusters", "Most loose rewordings are missed"),
    ],
)
def test_tab_says_what_the_posts_lack(tab, message):
    assert message in visit_page("campaigns", create_case(text=[AI, HUMAN]), tab).main.info[0].value
