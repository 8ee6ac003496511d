"""Compare two models' results on the same posts."""

import pandas as pd

from detector.scoring.verdicts import VERDICTS


def compute_agreement(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """Return the share of scored posts that have the same `verdict` in `first` and `second`."""
    is_scored = first["p_ai"].notna()
    return float((first["verdict"] == second["verdict"])[is_scored].mean())


def cross_tabulate_verdicts(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Count the scored posts by their verdict in `first` (rows) and in `second` (columns)."""
    pairs = pd.DataFrame({"first": first["verdict"], "second": second["verdict"]})
    counts = pairs.value_counts().unstack(fill_value=0)
    return counts.reindex(index=VERDICTS[:3], columns=VERDICTS[:3], fill_value=0)


def join_results(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Return `first` with `other_verdict` and `other_p_ai` from `second`, by disagreement."""
    table = first.assign(other_verdict=second["verdict"], other_p_ai=second["p_ai"])
    verdicts_differ = table["verdict"] != table["other_verdict"]
    disagreement = (table["p_ai"] - table["other_p_ai"]).abs() + verdicts_differ
    return table.loc[disagreement.sort_values(ascending=False, kind="stable").index]
