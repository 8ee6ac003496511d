"""Score text that is typed on a page, exactly as Detect would score it in a case."""

from collections.abc import Sequence

import pandas as pd

from detector.ingest.dataset import InputDataset
from detector.ingest.schema.columns import Columns
from detector.scoring.batch import Batch
from detector.scoring.detector import Detector
from detector.ui import state


def score_typed_posts(detector: Detector, texts: Sequence[str]) -> pd.DataFrame:
    """Return the rows of `Batch.posts` for `texts`, by `detector` at the current strictness."""
    dataset = InputDataset(pd.DataFrame({"text": texts}, dtype="str"), {})
    return Batch.score(detector, dataset, Columns("text"), state.get_strictness()).posts
