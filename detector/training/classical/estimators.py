"""The papers' estimators by name."""

from collections.abc import Callable
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

ALGORITHMS: dict[str, Callable[[], Any]] = {
    "logistic-regression": lambda: LogisticRegression(max_iter=1000),
    "naive-bayes": GaussianNB,
    "random-forest": lambda: RandomForestClassifier(n_jobs=-1),
    "decision-tree": DecisionTreeClassifier,
    "knn": KNeighborsClassifier,
    # An SVM has no probabilities of its own.
    "svm": lambda: CalibratedClassifierCV(SVC(), cv=3, ensemble=False),
    "xgboost": XGBClassifier,
    "adaboost": AdaBoostClassifier,
    "vote": lambda: VotingClassifier(
        [
            ("adaboost", AdaBoostClassifier()),
            ("gradient_boosting", GradientBoostingClassifier()),
            ("xgboost", XGBClassifier()),
        ],
        voting="soft",
        flatten_transform=False,
    ),
}


def create_estimator(algorithm: str, seed: int, arguments: dict[str, Any]) -> Any:
    """Return an unfitted `algorithm` with `arguments`, and `seed` as every random state."""
    estimator = ALGORITHMS[algorithm]()
    seeds = {name: seed for name in estimator.get_params() if name.endswith("random_state")}
    return estimator.set_params(**seeds | arguments)
