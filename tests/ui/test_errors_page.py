import json

from app_helpers import (
    click_button,
    create_case,
    find_widget,
    get_download,
    get_note_fields,
    get_rendered_html,
    get_tables,
    run_page,
    visit_page,
)
from fakes import AI, HUMAN, UNSURE


def get_chart_cells(app):
    trace = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]
    return {
        tuple(cell): text for cell, text in zip(trace["customdata"], trace["text"], strict=True)
    }


def get_labels(case):
    return case.read_annotations().reviews["label"].dropna().to_dict()


def create_labelled_case():
    return create_case(
        text=[AI, f"{AI} delve", HUMAN, UNSURE, f"{HUMAN} again", f"{AI} again"],
        label=["ai", "human", "ai", "ai", "human", "ai"],
        generator=["llama-3", "", "Grok", "gpt-4o", "", "Grok"],
    )


def test_summary_and_verdict_matrix_show_hand_computed_values():
    app = visit_page("errors", create_labelled_case())
    assert [metric.value for metric in app.metric[:3]] == ["50.0%", "50.0%", "16.7%"]
    cells = get_chart_cells(app)
    assert cells["ai", "ai"] == "<b>2</b><br>50%"
    assert cells["human", "ai"] == "<b>1</b><br>50%"
    assert get_tables(app)[0].index.tolist() == ["1", "2"]


def test_cell_lists_its_posts():
    case = create_labelled_case()
    assert get_tables(visit_page("errors", case, cell="ai:ai"))[0].index.tolist() == ["0", "5"]
    assert get_tables(visit_page("errors", case, cell="no:such"))[0].index.tolist() == ["1", "2"]


def test_family_that_the_model_lacks_is_charted_listed_and_exported():
    app = visit_page("errors", create_labelled_case(), matrix="By family", cell="grok:llama")
    cells = get_chart_cells(app)
    assert (cells["grok", "llama"], cells["grok", "grok"]) == ("<b>1</b><br>50%", "·")
    assert get_tables(app)[0].index.tolist() == ["5"]
    assert b",ai,grok," in get_download(app, "Export as training data")


def test_correction_is_saved_and_changes_the_metrics():
    case = create_case(text=[AI, HUMAN], label=["human", "human"])
    app = visit_page("errors", case)
    assert app.metric[1].value == "50.0%"
    run_page(find_widget(app.segmented_control, "Correct label").set_value("AI"))
    assert app.metric[1].value == "0.0%"
    assert get_labels(case) == {0: "ai"}


def test_corrected_post_stays_in_the_form():
    for cell in (None, "human:ai"):
        case = create_case(text=[f"{AI} delve", AI, HUMAN], label=["human"] * 3)
        app = visit_page("errors", case, cell=cell)
        run_page(find_widget(app.segmented_control, "Correct label").set_value("AI"))
        assert get_tables(app)[0].attrs["selected"] == "0"
        assert list(get_note_fields(app)) == [("post", "0")]


def test_cell_is_labelled_at_once_and_undo_restores_earlier_corrections():
    case = create_case(text=[AI, f"{AI} again", HUMAN], label=["ai", "human", "human"])
    case.set_labels([0], "human")
    app = click_button(visit_page("errors", case, cell="human:ai"), "Label 2 posts AI")
    assert get_labels(case) == {0: "ai", 1: "ai"}
    click_button(app, "Undo")
    assert get_labels(case) == {0: "human"}


def test_account_of_an_unlabelled_case_is_labelled_without_its_reposts():
    case = create_case(text=[AI, f"RT @b: {HUMAN}", HUMAN, UNSURE], author=["a", "a", "b", "a"])
    app = visit_page("errors", case)
    run_page(find_widget(app.multiselect, "Accounts").set_value(["a"]))
    click_button(app, "Label 2 posts AI")
    assert get_labels(case) == {0: "ai", 3: "ai"}
    assert app.metric[0].value == "50.0%"


def test_posts_are_selected_by_phrase_or_column_value():
    case = create_labelled_case()
    by_phrase = {"label-by": "Phrase", "label-phrase": "AGAIN"}
    by_value = {"label-by": "Column value", "label-column": "generator", "label-value": "Grok"}
    for address, expected in ((by_phrase, "human"), (by_value, "AI")):
        click_button(visit_page("errors", case, "Label", **address), f"Label 2 posts {expected}")
    assert get_labels(case) == {2: "ai", 4: "human", 5: "ai"}


def test_weak_slice_is_listed_despite_an_infinite_cell_and_can_be_labelled():
    case = create_case(
        text=[f"the market moved x{n} today " + "delve" * (n > 60) + f"y{n}" for n in range(81)],
        label=["human"] * 81,
        followers=["-inf", *map(str, range(1, 81))],
    )
    app = visit_page("errors", case, "Where it fails")
    assert get_tables(app)[0].iloc[0, :5].tolist() == [
        "False alarm", "followers", "61 to 80", "20", "20",
    ]  # fmt: skip
    click_button(app, "Label 20 posts AI")
    assert list(get_labels(case)) == list(range(61, 81))


def test_threshold_is_previewed_applied_and_restored():
    case = create_labelled_case()
    original = case.read_calibration()
    app = visit_page("errors", case, "Threshold")
    run_page(app.select_slider[0].set_value(99))
    assert find_widget(app.metric, "AI caught at").value == "0.0%"
    assert "changes the verdict of 2 posts" in get_rendered_html(app)
    assert case.read_calibration() == original

    click_button(app, "Apply to this case")
    assert (case.load_batch().posts["verdict"] == "ai").tolist() == [False, True] + [False] * 4
    assert app.metric[0].value == "0.0%"
    assert "set by hand to P(AI) 99%" in case.read_calibration().basis
    click_button(app, "Restore the fitted threshold")
    assert case.read_calibration() == original


def test_curves_tab_shows_three_curves_and_class_metrics():
    app = visit_page("errors", create_labelled_case(), "Curves and classes")
    by_verdict, by_family = get_tables(app)
    assert len(app.get("plotly_chart")) == 3
    assert by_verdict.iloc[1].tolist() == ["AI", "66.7%", "50.0%", "57.1%", "4"]
    assert "Grok" in by_family["Class"].tolist()
