import json
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from fakes import AI, HUMAN, make_batch

from detector import load_investigation
from detector.analysis.campaigns.simulation import load_example_investigation
from detector.cases.filters import CaseFilter
from detector.cases.store import CaseStore
from detector.common.json_encoding import encode_json

BASELINE = ("--model", "baseline")


@pytest.fixture(scope="module")
def example():
    return load_example_investigation()


@pytest.fixture
def weeks(example, tmp_path):
    paths = [tmp_path / "week1.csv", tmp_path / "week2.csv"]
    for table, path in zip(example.weeks, paths, strict=True):
        table.to_csv(path, index=False)
    return paths


@pytest.fixture
def run_campaigns(fintweet):
    def parse_findings(*arguments):
        status, stdout, stderr = fintweet("campaigns", *arguments)
        assert status == 0, stderr
        return json.loads(stdout)

    return parse_findings


def export_case(batch, path):
    return Path(shutil.copy(CaseStore().create_case("Exported", batch).path, path))


def test_overlapping_files_are_one_batch(run_campaigns, example, weeks, tmp_path):
    example.table.to_csv(tmp_path / "whole.csv", index=False)
    findings = run_campaigns(*weeks, *BASELINE)
    assert sum(map(len, example.weeks)) > findings["post_count"] == len(example.table)
    assert findings == run_campaigns(tmp_path / "whole.csv", *BASELINE)
    assert {row["author"] for row in findings["accounts"]} == set(example.table["author"])
    assert set(example.rings["pasters"]) in [set(ring["accounts"]) for ring in findings["rings"]]
    assert findings["ai_share"].keys() >= {"estimate", "low", "high"}
    assert findings["clusters"]
    assert findings["bursts"]

    with pytest.warns(UserWarning, match="Repeated posts were removed"):
        investigation = load_investigation(weeks, model="baseline")
    assert json.loads(encode_json(investigation.findings.to_dict())) == findings


def test_lists_are_empty_without_authors_and_times(run_campaigns, weeks):
    findings = run_campaigns(weeks[0], *BASELINE, "--author-column", "", "--time-column", "")
    assert (findings["accounts"], findings["rings"], findings["bursts"]) == ([], [], [])


def test_a_case_brings_its_scores_and_settings_without_its_model(fintweet, tmp_path):
    batch = make_batch(text=[AI, HUMAN], label=["human", "human"])
    case = CaseStore().create_case("Exported", replace(batch, strictness=0.05))
    case.set_labels([0], "ai")
    content = case.path.read_bytes()

    status, stdout, stderr = fintweet("evaluate", case.path, *BASELINE)
    metrics = json.loads(stdout)
    assert (status, metrics["model"], metrics["strictness"]) == (0, "fake", 0.05)
    assert metrics["confusion"]["ai"]["ai"] == metrics["confusion"]["human"]["human"] == 1
    assert "its own fake model, not baseline" in stderr

    metrics = json.loads(fintweet("evaluate", case.path, "--strictness", "0.1%")[1])
    assert metrics["confusion"]["ai"]["inconclusive"] == 1
    assert case.path.read_bytes() == content


@pytest.mark.parametrize("command", [("campaigns",), ("report", "-o", "-")])
def test_reading_a_format_1_case_does_not_migrate_it(fintweet, tmp_path, home, command):
    fixture = Path(__file__).parents[1] / "cases" / "fixtures" / "version_1.fintweet"
    path = Path(shutil.copy(fixture, tmp_path))
    assert fintweet(*command, path)[0] == 0
    assert path.read_bytes() == fixture.read_bytes()
    assert (list(tmp_path.iterdir()), list(home.iterdir())) == ([path], [])


def test_files_are_added_to_a_case_in_memory(run_campaigns, weeks, tmp_path):
    batch = load_investigation(weeks[0], model="baseline").batch
    case_path = export_case(batch, tmp_path / "week1.fintweet")
    content = case_path.read_bytes()
    assert run_campaigns(case_path, weeks[1]) == run_campaigns(*weeks, *BASELINE)
    assert run_campaigns(case_path, weeks[0]) == run_campaigns(case_path)
    assert case_path.read_bytes() == content


@pytest.mark.parametrize(
    ("scope", "expected_authors"),
    [
        (CaseFilter(start=date(2026, 1, 6)), {"bob", "cat"}),
        (CaseFilter(cashtags=("abc",)), {"ann", "cat"}),
        (CaseFilter(accounts=("@Bob",)), {"bob"}),
        (CaseFilter(end=date(2026, 1, 1)), set()),
    ],
)
def test_the_saved_scope_limits_findings_and_report(
    fintweet, run_campaigns, scope, expected_authors
):
    batch = make_batch(
        text=[f"{AI} $ABC", HUMAN, f"{HUMAN} $ABC"],
        author=["ann", "bob", "cat"],
        time=[f"2026-01-0{day} 12:00" for day in (5, 6, 7)],
    )
    case = CaseStore().create_case("Scoped", batch)
    case.set_scope(scope)
    counts = f"{len(expected_authors)} of 3 posts"

    _, stdout, stderr = fintweet("campaigns", case.path)
    findings = json.loads(stdout)
    assert {row["author"] for row in findings["accounts"]} == expected_authors
    assert f"({scope.describe()}) selects {counts}" in stderr
    assert json.loads(encode_json(load_investigation(case.path).findings.to_dict())) == findings
    assert f"Scope: {counts}" in fintweet("report", case.path, "-o", "-")[1]
    assert run_campaigns(case.path, "--ignore-scope")["post_count"] == 3


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("a.fintweet", "week1.csv"), "fake model that scored a.fintweet is not installed"),
        (("a.fintweet", "b.fintweet"), "Two cases"),
        (("missing.fintweet",), "missing.fintweet does not exist"),
        (("text.fintweet",), "text.fintweet"),
        (("week1.csv", "missing.csv"), "missing.csv"),
        (("week1.csv", "--author-column", "nobody"), "nobody"),
    ],
)
def test_bad_input_gets_one_line(fintweet, weeks, tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    for name in ("a.fintweet", "b.fintweet"):
        export_case(make_batch(text=[AI]), name)
    Path("text.fintweet").write_text("not a database, although long enough to hold a header")
    status, stdout, stderr = fintweet("campaigns", *arguments)
    assert (status, stdout, stderr.count("\n")) == (1, "", 1)
    assert expected in stderr


def test_the_report_may_not_replace_any_input(fintweet, weeks):
    assert "is the input file" in fintweet("report", *weeks, "-o", weeks[1])[2]
