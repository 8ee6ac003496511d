"""Each command that a report prints must give that report's own figures."""

import html
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from fakes import make_batch

from detector import Detector, ReadOptions, load_investigation
from detector.cases.filters import CaseFilter
from detector.cases.store import CaseStore
from detector.ingest.schema.columns import Columns
from detector.reporting.reproduction import format_commands
from detector.scoring.batch import ModelRecord

BASELINE = ("--model", "baseline")


@pytest.fixture
def table(examples, tmp_path, monkeypatch):
    """Every role has a decoy column that detection prefers, and every date is ambiguous."""
    monkeypatch.chdir(tmp_path)
    indices = range(60)
    return pd.DataFrame(
        {
            "id": [str(1452474803382890000 + index) for index in indices],
            "text": examples[60:120],
            "the café's post": examples[:60],
            "author": "decoy",
            "desk": [f"trader_{index % 4}" for index in indices],
            "time": [f"0{1 + index % 3}/0{4 + index % 2}/2025 10:{index:02}" for index in indices],
            "label": ["ai", "human"] * 30,
        }
    )


@pytest.fixture(scope="module")
def calibration():
    """Thresholds low enough to change the verdicts of any weights."""
    original = Detector.load("baseline").calibration
    thresholds = {level: value - 10 for level, value in original.thresholds.items()}
    return replace(original, thresholds=thresholds)


@pytest.fixture
def write_report(fintweet):
    def run_report(*arguments):
        status, _, stderr = fintweet("report", *arguments)
        assert status == 0, stderr
        return Path(arguments[-1]).read_text(encoding="utf-8")

    return run_report


@pytest.fixture
def check_commands(write_report):
    def run_commands(report, expected_count):
        lines = re.findall(r'<code class="command">(.*?)</code>', report, re.DOTALL)
        assert len(lines) == expected_count
        for line in lines:
            program, command, *arguments = shlex.split(html.unescape(line))
            assert (program, command) == ("fintweet", "report")
            assert extract_figures(write_report(*arguments)) == extract_figures(report), line

    return run_commands


def extract_figures(report):
    """Return the lines of `report`, without its title, date and commands."""
    lines = report.partition("</h1>")[2].splitlines()
    assert len(lines) > 50
    return [line for line in lines if 'class="command"' not in line]


def export_case(batch):
    case = CaseStore().create_case("Exported", batch)
    return replace(case, path=Path(shutil.copy(case.path, "my case.fintweet")))


def test_sheet_columns_date_order_and_calibration(table, calibration, write_report, check_commands):
    with pd.ExcelWriter("my book.xlsx") as book:
        table[:40].to_excel(book, sheet_name="First", index=False)
        table[20:].to_excel(book, sheet_name="Week 2", index=False)
    Path("own.json").write_text(calibration.to_json())
    options = {
        "--sheet": "Week 2",
        "--text-column": "the café's post",
        "--author-column": "desk",
        "--label-column": "",
        "--date-order": "day-first",
        "--calibration": "own.json",
        "--strictness": "5%",
    }

    def write_report_without(omitted_flag):
        arguments = [word for item in options.items() if item[0] != omitted_flag for word in item]
        return write_report("my book.xlsx", *BASELINE, *arguments, "-o", "first.html")

    report = write_report_without(None)
    check_commands(report, 1)
    for flag in options:
        assert extract_figures(write_report_without(flag)) != extract_figures(report), flag


def test_several_files_with_one_name(table, write_report, check_commands):
    paths = [Path("a/posts.csv"), Path("b/posts.csv")]
    for path, rows in zip(paths, (table[:40], table[20:]), strict=True):
        path.parent.mkdir()
        rows.to_csv(path, index=False, sep="|")
    options = ("--delimiter", "|", "--author-column", "desk", "--date-order", "month-first")
    check_commands(write_report(*paths, *BASELINE, *options, "-o", "first.html"), 1)


def test_settings_changed_in_a_case(table, calibration, write_report, check_commands):
    table.to_csv("posts.csv", index=False)
    case = export_case(load_investigation("posts.csv", model="baseline", on_note=print).batch)
    columns = Columns("text", author="desk", time="time", id="id")
    case.update_settings(columns=columns, day_first=True, strictness=0.001, calibration=calibration)
    report = write_report(case.path, "-o", "first.html")
    [embedded] = re.findall(r'<code id="calibration"[^>]*>(.*?)</code>', report, re.DOTALL)
    Path("calibration.json").write_text(html.unescape(embedded))
    check_commands(report, 2)


@pytest.mark.parametrize("edit", ["scope", "label"])
def test_only_the_case_reproduces_a_scope_or_a_correction(
    table, write_report, check_commands, edit
):
    table.to_csv("first.csv", index=False)
    table.assign(id=table["id"] + "1", desk="newcomer")[:5].to_csv("second.csv", index=False)
    options = ReadOptions(author_column="desk", day_first=True)
    case = export_case(load_investigation("first.csv", model="baseline", options=options).batch)
    if edit == "scope":
        case.set_scope(CaseFilter(accounts=("trader_1", "newcomer")))
    else:
        case.set_labels(range(30), "human")
    case.set_note("report", "conclusion", "A conclusion that the case holds.")
    report = write_report(case.path, "second.csv", "--author-column", "desk", "-o", "first.html")
    assert "A conclusion that the case holds." in report
    assert any("second.csv" in line for line in extract_figures(report))
    check_commands(report, 1)


def test_columns_changed_after_merging_need_the_case(table):
    table[:40].to_csv("a.csv", index=False)
    table[20:].to_csv("b.csv", index=False)
    batch = load_investigation(["a.csv", "b.csv"], model="baseline", on_note=print).batch
    assert len(format_commands(batch)) == 1
    assert format_commands(replace(batch, columns=replace(batch.columns, author="desk"))) == []


@pytest.mark.parametrize(("device", "expected"), [("CPU (int8)", "cpu"), ("CUDA:1", "cuda:1")])
def test_the_command_names_the_device(device, expected):
    batch = make_batch(text=["four words are enough"])
    batch = replace(batch, model_record=ModelRecord("", None, batch.calibration, device))
    [command] = format_commands(batch, case_filename="-a.fintweet")
    assert command.line == (
        f"fintweet report ./-a.fintweet --strictness 1% --device {expected} -o report.html"
    )
