from dataclasses import replace

import pandas as pd
import pytest
from fakes import AI, HUMAN, MARKUP_POST, make_batch

from detector.analysis.campaigns.findings import Findings
from detector.cases.filters import CaseFilter
from detector.cases.reviews import apply_reviews, build_training_data
from detector.cases.store import CaseStore
from detector.common.csv_encoding import encode_csv
from detector.common.exceptions import CaseError
from detector.training.corpus import load_corpus


def make_sample_batch():
    return make_batch(
        id=["1452474803382890497", "2", "3", "4"],
        author=["'; DROP TABLE posts; --", "b", "b", ""],
        time=["2024-03-25 14:30"] * 4,
        label=["human", "human", "gpt", ""],
        text=[AI, HUMAN, MARKUP_POST, ""],
    )


def test_a_saved_batch_loads_unchanged():
    batch = make_sample_batch()
    case = CaseStore().create_case("First", batch)
    opened = CaseStore().get_case(case.id).load_batch()
    pd.testing.assert_frame_equal(opened.results, batch.results)
    assert opened.model_record == batch.model_record
    assert opened.model_record.description == "A keyword counter."
    assert (opened.model, opened.calibration, opened.columns) == (
        batch.model,
        batch.calibration,
        batch.columns,
    )


def test_a_refreshed_batch_has_the_changes_and_follows_the_text_column():
    batch = make_sample_batch()
    case = CaseStore().create_case("First", batch)
    assert batch.posts["clean"][0] == AI
    case.update_settings(
        strictness=0.001, columns=replace(batch.columns, text="label"), day_first=True
    )
    pd.testing.assert_frame_equal(case.refresh_batch(batch).posts, case.load_batch().posts)
    assert case.refresh_batch(batch).posts["verdict"][0] == "inconclusive"


def test_two_tabs_lose_nothing():
    first = CaseStore().create_case("Case", make_sample_batch())
    second = CaseStore().get_case(first.id)
    first.set_labels([0], "ai")
    second.set_note("post", 0, "A template")
    first.update_settings(strictness=0.001)
    second.update_settings(columns=replace(first.load_batch().columns, author=None))
    second.rename("Renamed")
    assert first.read_annotations().reviews.loc[0].tolist() == ["ai", "A template"]
    assert (first.load_batch().strictness, first.load_batch().columns.author) == (0.001, None)
    assert first.read_summary().name == "Renamed"


def test_reviews_follow_a_rescored_case_and_export_as_training_data(tmp_path):
    case = CaseStore().create_case("Case", make_sample_batch())
    case.set_labels([0], "ai")
    case.set_note("post", 1, "checked")
    copy = CaseStore().create_case("Copy", make_sample_batch(), case)
    path = tmp_path / "training.csv"
    path.write_bytes(
        encode_csv(
            build_training_data(
                apply_reviews(copy.load_batch().posts, copy.read_annotations().reviews)
            )
        )
    )
    assert load_corpus(path)[["family", "note"]].to_numpy().tolist() == [
        ["other", ""],
        ["human", "checked"],
        ["gpt", ""],
    ]


def test_users_see_only_their_own_cases():
    case = CaseStore("issuer one").create_case("Private", make_sample_batch())
    other = CaseStore("issuer two")
    assert other.list_cases() == CaseStore().list_cases() == []
    for address in (case.id, f"../{case.path.parent.name}/{case.id}"):
        with pytest.raises(CaseError):
            other.get_case(address).load_batch()


def test_export_import_delete():
    store = CaseStore()
    case = store.create_case("Case", make_sample_batch())
    copy = store.import_case("case.fintweet", case.export_bytes())
    case.delete()
    assert store.list_cases() == [copy]
    assert len(copy.load_batch()) == 4


def test_importing_another_kind_of_file_leaves_nothing():
    with pytest.raises(CaseError, match=r"posts\.csv"):
        CaseStore().import_case("posts.csv", b"text\nhello\n" * 100)
    assert CaseStore().list_cases() == []


def test_labels_are_set_and_restored_in_bulk():
    case = CaseStore().create_case("Case", make_sample_batch())
    case.set_note("post", 1, "kept")
    case.set_labels(pd.Index([0, 1, 3]), "ai")
    case.set_labels([0], None)
    posts = apply_reviews(case.load_batch().posts, case.read_annotations().reviews)
    assert posts["label"].tolist() == ["human", "ai", "ai", "ai"]
    assert posts["note"][1] == "kept"
    with pytest.raises(CaseError, match="no post 4"):
        case.set_labels([2, 4], "human")
    assert 2 not in case.read_annotations().reviews.index


@pytest.mark.parametrize(
    ("stored", "text", "known_versions", "expected"),
    [
        ("one", "two", ["one"], "two"),
        ("one", "", ["one"], ""),
        ("other tab", "this tab", [""], "other tab\nthis tab"),
        ("other tab\nthis tab", "this tab", [""], "other tab\nthis tab"),
        ("other tab", "", ["earlier"], "other tab"),
    ],
)
def test_a_note_overwrites_only_text_that_its_editor_has_shown(
    stored, text, known_versions, expected
):
    case = CaseStore().create_case("Case", make_sample_batch())
    case.set_note("account", "b", stored)
    case.set_note("account", "b", text, known_versions)
    assert case.read_annotations().notes.get(("account", "b"), "") == expected


def test_a_rescored_case_keeps_annotations_but_not_the_old_models_attributions():
    case = CaseStore().create_case("Case", make_sample_batch())
    case.set_note("ring", "b", "One script")
    case.set_note("report", "conclusion", "A pump")
    case.set_pin("post", 0, True)
    case.set_attribution(0, {"words": []})
    case.set_scope(CaseFilter(cashtags=("btc",)))
    copy = CaseStore().create_case("Copy", make_sample_batch(), case)
    copied = copy.read_annotations()
    assert (copied.notes[("ring", "b")], copied.conclusion) == ("One script", "A pump")
    assert (copied.pins, copied.scope.cashtags) == ((("post", "0"),), ("$BTC",))
    assert copied.attributions == {}


def test_a_copy_omits_the_work_on_posts_that_were_added_to_its_source_meanwhile():
    case = CaseStore().create_case("Case", make_sample_batch())
    for row in (0, 3):
        case.set_note("post", row, "Seen")
        case.set_pin("post", row, True)
    copied = CaseStore().create_case("Copy", make_batch(text=[AI]), case).read_annotations()
    assert (copied.notes, copied.pins) == ({("post", "0"): "Seen"}, (("post", "0"),))


def test_a_family_beside_the_label_is_kept_even_if_the_model_lacks_it():
    batch = make_batch(
        text=[AI] * 5,
        label=["ai", "ai", "ai", "ai", "human"],
        generator=["GPT-4o", "claude-3", "Falcon", "", "human"],
    )
    true_classes = batch.posts["true_class"].fillna("").tolist()
    assert true_classes == ["gpt", "claude", "falcon", "", "human"]


def test_an_account_is_found_in_the_other_readable_cases():
    store = CaseStore()
    first = store.create_case("First", make_batch(text=[AI, HUMAN], author=["@Ann", "ann"]))
    second = store.create_case("Second", make_batch(text=[AI], author=["ann"]))
    store.create_case("Third", make_batch(text=[AI], author=["bob"]))
    store.get_case("damaged").path.write_bytes(b"not a database" * 20)
    [appearance] = store.find_account("ann", exclude=second)
    assert (appearance.case, appearance.name, appearance.post_count) == (first, "First", 2)


def test_the_stored_overview_follows_the_settings():
    batch = make_sample_batch()
    case = CaseStore().create_case("Case", batch)
    assert case.get_overview().ai_post_count == 1
    case.update_settings(strictness=0.001)
    assert case.get_overview(lambda: Findings(batch)).ai_post_count == 0
