from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from fakes import AI, HUMAN, MARKUP_POST, make_batch, make_fake_detector
from investigation_helpers import (
    ReportParser,
    find_handles,
    get_investigation,
    get_investigation_batch,
)

from detector import Detector
from detector.analysis.campaigns.findings import Findings
from detector.analysis.evaluation.thresholds import override_threshold
from detector.cases.filters import CaseFilter
from detector.cases.store import CaseStore
from detector.reporting.report import render_report

FAKE = make_fake_detector()
PLANTED = {author for ring in get_investigation().rings.values() for author in ring}
BYSTANDER_TEXTS = get_investigation().table.query("author not in @PLANTED")["text"].tolist()


def parse_report(batch, case=None, detector=FAKE):
    annotations = case and case.read_annotations()
    return ReportParser(render_report("Title", batch, annotations=annotations, detector=detector))


def make_metrics(split):
    def make_rate(value, count):
        return {"value": value, "low": value, "high": value, "posts": count}

    rates = {"ai_caught": make_rate(0.75, 400), "humans_accused": make_rate(0.008, 900)}
    measured = {
        "posts": 1300,
        "auc": 0.97,
        "by_strictness": dict.fromkeys(("0.001", "0.01", "0.05"), rates),
        "accounts": {"ai_flagged": make_rate(0.9, 40), "human_flagged": make_rate(0.005, 200)},
        "by_source": {
            "agents": {"ai_caught": make_rate(0.6, 400), "humans_accused": make_rate(None, 0)},
            "traders": {"ai_caught": make_rate(None, 0), "humans_accused": make_rate(0.02, 900)},
        },
    }
    coverage = {"agents": {"covered": 0.01}, "news": {"covered": 0.99}, "tiny": None}
    return {"headline_split": split, "splits": {split: measured}, "share_by_source": coverage}


def add_metrics(batch, split="wild"):
    return replace(batch, model_record=replace(batch.model_record, metrics=make_metrics(split)))


@pytest.fixture
def batch():
    return get_investigation_batch()


@pytest.fixture
def case(batch):
    return CaseStore().create_case("Pump", batch)


def test_report_names_each_ring_and_no_bystander(batch):
    report, findings = parse_report(batch), Findings(batch).to_dict()
    assert find_handles(report.text) == PLANTED
    assert "23 accounts acted together in 3 rings" in report.sections["finding"]
    assert "Rings whose pooled posts read as AI: 2." in report.sections["finding"]
    for ring in findings["rings"]:
        members = f"Accounts {', '.join(ring['accounts'])} First poster {ring['first_poster']}"
        assert members in report.sections["rings"]
    for burst in findings["bursts"]:
        assert ", ".join(a for a in burst["accounts"] if a in PLANTED) in report.sections["bursts"]
    assert f"Bursts of activity: {len(findings['bursts'])}." in report.sections["finding"]
    assert f"does not name: {len(findings['accounts']) - 23} " in report.sections["accounts"]
    share = findings["ai_share"]
    assert f"an estimated {share['estimate']:.0%}" in report.sections["finding"]
    assert f"95% interval {share['low']:.0%} to {share['high']:.0%}" in report.sections["finding"]
    assert "assumes generators like those" in report.sections["finding"]


def test_share_interval_states_its_measured_coverage(batch):
    method = parse_report(add_metrics(batch)).sections["method"]
    assert "held the true share at least 95% of the time for 1 of 2 sources" in method


def test_news_burst_and_shared_headline_name_nobody():
    hours = [*range(0, 600, 10), *(300.5 + index / 600 for index in range(30))]
    times = pd.Timestamp("2026-03-02") + pd.to_timedelta(hours, "h")
    texts = [f"{text} $ABC" for text in BYSTANDER_TEXTS[:88]] + [HUMAN, HUMAN]
    authors = [f"example_user_{index}" for index in range(90)]
    report = parse_report(make_batch(text=texts, author=authors, time=times.astype("str")))
    assert "accounts with no finding" in report.sections["bursts"]
    assert "2 accounts with no finding" in report.sections["clusters"]
    assert find_handles(report.text) == set()


def test_reposts_of_one_flagged_text_count_once_and_accuse_nobody():
    texts = [AI, *[f"RT @example_user_0: {AI}"] * 60, *BYSTANDER_TEXTS[:60]]
    authors = [f"example_user_{index}" for index in range(len(texts))]
    report = parse_report(make_batch(text=texts, author=authors))
    finding = report.sections["finding"]
    assert "1 distinct text reads as written by a language model" in finding
    assert "With copies and reposts, that is 61 of 121 posts" in finding
    assert "an estimated 0% of the 61 distinct" in finding
    assert "about 0.6 of these 61 distinct texts" in finding
    assert "An account with no finding" in report.sections["exhibits"]
    assert find_handles(report.text) == set()


def test_exhibits_and_notes_cite_author_time_and_id(batch, case):
    posts = batch.posts[batch.posts["author"].str.startswith("example_user")]
    pinned, noted, corrected = (post for _, post in posts.drop_duplicates("author")[:3].iterrows())
    case.set_pin("post", pinned.name, True)
    case.set_note("post", pinned.name, "on the exhibit")
    case.set_note("post", noted.name, "on another post")
    case.set_labels([corrected.name], "ai")
    case.set_pin("account", "example_casual_1", True)
    case.set_note("account", "example_casual_1", "on the account")
    case.set_pin("ring", "example_paster_3", True)
    case.set_note("ring", "example_paster_3", "on the ring")
    case.set_note("report", "conclusion", "Refer it.")
    case.set_note("report", "reference", "MAR-17")
    report = parse_report(batch, case)

    def cite(post):
        return f"{post['author']} · {post['time']:%Y-%m-%d %H:%M} UTC · id {post['id']}"

    exhibits, notes = report.sections["exhibits"], report.sections["notes"]
    assert f"Exhibit 1 · {cite(pinned)}" in exhibits
    assert "on the exhibit" in exhibits
    assert "on the account" in exhibits
    assert "Example 1" not in exhibits
    assert f"{cite(noted)} No sign of AI on another post" in notes
    assert "corrected the label of 1 post" in notes
    assert "on the ring" in report.sections["rings"]
    for _, post in batch.posts.iterrows():
        assert post["author"] != "example_casual_1" or cite(post) in exhibits
        assert "paster" not in post["author"] or cite(post) in report.sections["rings"]
    assert report.sections["conclusion"].endswith("Refer it.")
    assert "Reference MAR-17" in report.text
    assert find_handles(report.text) == PLANTED | {pinned["author"], noted["author"]}


def test_scope_limits_findings_and_notes(batch, case):
    scope = CaseFilter(end=date(2026, 3, 3))
    case.set_scope(scope)
    case.set_note("post", len(batch) - 1, "in the second week")
    case.set_note("ring", "example_casual_1", "five waves")
    report = parse_report(batch, case)
    count = (batch.posts["time"] < "2026-03-04").sum()
    assert f"{count} of {len(batch)} posts (to 2026-03-03)" in report.sections["scope"]
    assert "outside the scope, and omitted: 1." in report.sections["scope"]
    assert "in the second week" not in report.text
    assert "No ring was found" in report.sections["rings"]
    assert "On a ring that is not found in this scope: five waves" in report.sections["exhibits"]


def test_corrections_give_no_error_rate():
    batch = make_batch(text=[AI, HUMAN])
    case = CaseStore().create_case("Case", batch)
    case.set_labels([0], "human")
    report = parse_report(batch, case)
    assert "%" not in report.sections["error-rates"]
    assert "Corrected to Human" in report.sections["notes"]
    assert "exhibits" not in report.sections


def test_input_labels_give_a_rate_only_for_enough_distinct_texts():
    texts = [*BYSTANDER_TEXTS[:39], "we delve into every quarterly filing with care", *[AI] * 40]
    report = parse_report(make_batch(text=texts, label=["human"] * 40 + ["ai"] * 40))
    rates = report.sections["error-rates"]
    assert "Of 40 distinct texts that the input labels human, the model calls 1 AI: 2.5% (" in rates
    assert (
        "Of 1 distinct text that the input labels AI, the model calls 1 AI. A rate needs" in rates
    )


def test_error_rates_are_those_of_the_headline_split_by_source():
    batch = make_batch(text=[HUMAN])
    rates = parse_report(add_metrics(batch)).sections["error-rates"]
    for expected in (
        "1,300 posts: live bots and today's people from unseen sources",
        "AI posts caught, at a strictness of 1% 75.0%",
        "Real AI accounts flagged, of 40 90.0%",
        "agents 400 60.0%",
        "traders 900 2.0%",
    ):
        assert expected in rates
    assert "not measured" not in rates
    # The AI accounts of other splits are simulated.
    assert "AI accounts" not in parse_report(add_metrics(batch, "shift")).sections["error-rates"]
    recalibrated = replace(add_metrics(batch), calibration=replace(batch.calibration, basis="mine"))
    assert "whose rates were not measured" in parse_report(recalibrated).sections["error-rates"]


def test_replaced_model_is_stated_and_the_installed_one_is_never_used(fast):
    batch = add_metrics(make_batch(text=[AI, f"{AI} and we delve again"]))
    case = CaseStore().create_case("Case", batch)
    case.set_pin("post", 0, True)
    case.set_pin("post", 1, True)
    case.set_attribution(0, FAKE.explain(AI).to_dict())
    html = render_report(
        "Title", case.load_batch(), annotations=case.read_annotations(), detector=fast
    )
    report = ReportParser(html)
    assert f"fake {batch.model.fingerprint}, was replaced" in report.sections["replaced"]
    assert fast.info.fingerprint not in html
    assert "probability of AI 95%" in report.sections["exhibits"]
    assert html.count(">delve</mark>") == 1
    assert "75.0%" in report.sections["error-rates"]
    assert FAKE.directory.training["recipe"]["description"] in report.sections["method"]
    assert "replaced" not in parse_report(batch).sections

    without_record = parse_report(replace(batch, model_record=None), detector=fast)
    assert "did not store its model's error rates" in without_record.sections["error-rates"]


def test_stored_attributions_are_recomputed_after_a_recalibration():
    batch = make_batch(text=[AI])
    case = CaseStore().create_case("Case", batch)
    case.set_pin("post", 0, True)
    case.set_attribution(0, FAKE.explain(AI).to_dict())
    batch = replace(batch, calibration=replace(batch.calibration, intercepts=[-1.0]))
    assert "probability of AI from 88%" in parse_report(batch, case).sections["exhibits"]


def test_manual_threshold_promises_no_false_alarm_rate():
    batch = make_batch(text=[AI] * 20)
    manual = replace(batch, calibration=override_threshold(batch.calibration, 0.01, 0.6))
    assert "no more than 1% of human posts" in parse_report(batch).text
    report = parse_report(manual)
    assert "set the threshold by hand" in report.sections["finding"]
    assert "no more than 1% of human posts" not in report.text
    assert "human posts scored this high" not in report.text


def test_baseline_is_not_compared_with_itself():
    baseline = Detector.load("baseline")
    calibration = replace(baseline.calibration, intercepts=[50.0])
    batch = replace(make_batch(baseline, text=[AI]), calibration=calibration)
    assert batch.posts["verdict"].tolist() == ["ai"]
    assert "baseline" not in parse_report(batch, detector=baseline).sections
    comparison = parse_report(make_batch(text=[AI])).sections["baseline"]
    assert "of the 1 flagged text AI" in comparison
    assert "not separate confirmation" in comparison


def test_absent_findings_claim_no_more_than_was_searched():
    report = parse_report(make_batch(text=[HUMAN]))
    assert "The search misses most loose rewordings" in report.sections["clusters"]
    assert "The posts have no authors" in report.sections["rings"]
    assert "The posts have no times" in report.sections["bursts"]
    assert "No sign of AI 1" in report.sections["finding"]


def test_user_text_stays_text_and_cannot_reorder_a_line():
    hostile = "<i>\u202e\u2067x"
    batch = make_batch(
        text=[f"{MARKUP_POST} delve &amp; {hostile}"], author=[hostile], id=[hostile]
    )
    case = CaseStore().create_case("Case", batch)
    case.set_pin("post", 0, True)
    for kind, target in [("post", 0), ("account", hostile), ("report", "reference")]:
        case.set_note(kind, target, hostile)
    html = render_report(hostile, batch, annotations=case.read_annotations(), detector=FAKE)
    report = ReportParser(html)
    assert not report.tags & {"script", "img", "link", "i", "src", "href"}
    assert not {"\u202e", "\u2067"} & set(html)
    assert f"{MARKUP_POST} delve & <i>[U+202E]x" in report.sections["exhibits"]
    assert '<bdi class="handle">&lt;i&gt;[U+202E]x</bdi>' in html
