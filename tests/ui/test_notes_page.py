import io

import pandas as pd
import pytest
from app_helpers import create_case, get_download, get_note_fields, get_tables, visit_page
from fakes import AI, HUMAN, UNSURE


@pytest.fixture
def case():
    case = create_case(
        text=[AI, HUMAN, UNSURE, f"{AI} again"],
        author=["ann", "bob", "cy", "cy"],
        label=["human"] * 4,
    )
    case.set_labels([0], "ai")
    case.set_note("post", 1, "Checked")
    case.set_note("account", "bob", "Known trader")
    case.set_note("ring", "ann", "One script")
    case.set_pin("account", "cy", True)
    case.set_note("post", 3, "")
    return case


def test_one_list_holds_every_note_correction_and_pin(case):
    app = visit_page("notes", case)
    columns = ["On", "Account", "Corrected to", "Pinned", "Note"]
    assert get_tables(app)[0][columns].to_numpy().tolist() == [
        ["Account", "bob", "", "No", "Known trader"],
        ["Ring", "ann", "", "No", "One script"],
        ["Account", "cy", "", "Yes", ""],
        ["Post", "ann", "AI", "No", ""],
        ["Post", "bob", "", "No", "Checked"],
    ]
    assert len(pd.read_csv(io.BytesIO(get_download(app, "Download CSV")))) == 5


@pytest.mark.parametrize(
    ("entry", "expected"),
    [("ring:ann", {("ring", "ann"): "One script"}), ("post:1", {("post", "1"): "Checked"})],
)
def test_the_selected_entry_can_be_edited(case, entry, expected):
    assert get_note_fields(visit_page("notes", case, entry=entry)) == expected


def test_the_list_follows_the_filter(case):
    table = get_tables(visit_page("notes", case, author="bob"))[0]
    assert table.index.tolist() == ["account:bob", "post:1"]
