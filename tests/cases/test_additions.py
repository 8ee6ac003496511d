from dataclasses import replace

import pandas as pd
import pytest
from fakes import AI, HUMAN, UNSURE, make_fake_detector

from detector.cases.store import CaseStore
from detector.common.exceptions import CaseError, ModelError
from detector.ingest.dataset import append_dataset, load_files
from detector.scoring.batch import Batch

FIRST = ("first.csv", f"id,text\n1,{AI}\n2,{HUMAN}\n".encode())
SECOND = ("second.csv", f"id,tweet\n2,{HUMAN}\n3,{UNSURE}\n".encode())


def score_files(*files):
    dataset = load_files(files)
    return Batch.score(make_fake_detector(), dataset, dataset.get_columns())


def extend_batch(batch, detector, on_progress=None):
    appended = append_dataset(batch.dataset, batch.columns, load_files([SECOND]))
    return batch.extend(detector, appended.dataset, appended.columns, on_progress)


def test_only_new_posts_are_scored_and_the_result_equals_scoring_both_files():
    case, totals = CaseStore().create_case("Case", score_files(FIRST)), []
    extended = extend_batch(
        case.load_batch(), make_fake_detector(), lambda _, total: totals.append(total)
    )
    case.append_posts(extended, 2)
    assert totals == [1]
    pd.testing.assert_frame_equal(case.load_batch().posts, score_files(FIRST, SECOND).posts)


def test_the_cases_own_calibration_and_strictness_apply_to_new_posts():
    batch = replace(score_files(FIRST), strictness=0.001)
    batch = replace(batch, calibration=replace(batch.calibration, human_below=0.5))
    verdicts = extend_batch(batch, make_fake_detector()).posts["verdict"]
    assert verdicts.tolist() == ["inconclusive", "human", "human"]


def test_another_model_cannot_add_posts():
    with pytest.raises(ModelError, match="Rescore"):
        extend_batch(score_files(FIRST), make_fake_detector("later"))


def test_a_second_tabs_addition_does_not_overwrite_the_first():
    case = CaseStore().create_case("Case", score_files(FIRST))
    extended = extend_batch(case.load_batch(), make_fake_detector())
    case.append_posts(extended, 2)
    with pytest.raises(CaseError, match="added to this case meanwhile"):
        case.append_posts(extended, 2)
