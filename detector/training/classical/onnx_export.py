"""Export a fitted estimator to ONNX."""
# ruff: noqa: E402

from typing import Any

import sklearn.linear_model
from xgboost import XGBClassifier

from detector.models.classical.onnx_classifier import INPUT_NAME

# skl2onnx 1.20 imports two classes that scikit-learn 1.10 removed. No recipe uses them.
for _name in ("PassiveAggressiveClassifier", "PassiveAggressiveRegressor"):
    vars(sklearn.linear_model).setdefault(_name, type(_name, (), {}))

from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost
from skl2onnx import to_onnx, update_registered_converter
from skl2onnx.common.data_types import FloatTensorType
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

update_registered_converter(
    XGBClassifier,
    "XGBoostXGBClassifier",
    calculate_linear_classifier_output_shapes,
    convert_xgboost,
    options={"nocl": [True, False], "zipmap": [True, False]},
)


def export_onnx(estimator: Any, feature_count: int) -> bytes:
    """Return `estimator`, which takes `feature_count` features, as a serialised ONNX graph.

    The graph needs only ONNX Runtime, so it loads without the `research` extra.
    """
    graph = to_onnx(
        estimator,
        initial_types=[(INPUT_NAME, FloatTensorType([None, feature_count]))],
        options={id(estimator): {"zipmap": False}},
        target_opset={"": 18, "ai.onnx.ml": 3},
    )
    return bytes(graph.SerializeToString())
