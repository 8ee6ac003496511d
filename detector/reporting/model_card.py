"""A model's card: its README, built from its manifest and its measured figures."""

from typing import Any

from detector.common.json_encoding import encode_json
from detector.models.manifest import CARD_FILENAME, METRICS_FILENAME, ModelDirectory
from detector.reporting.templates import get_template


def write_model_card(directory: ModelDirectory) -> None:
    """Write the card of `directory`, from its manifest, calibration and figures."""
    card = get_template("card.md").render(
        model=directory,
        recipe=directory.training["recipe"],
        calibration=directory.load_calibration(),
        figures=directory.load_metrics(),
    )
    (directory.path / CARD_FILENAME).write_text(card, encoding="utf-8")


def save_metrics(directory: ModelDirectory, figures: dict[str, Any]) -> None:
    """Store `figures` in `directory`, and rebuild its card."""
    (directory.path / METRICS_FILENAME).write_text(encode_json(figures) + "\n", encoding="utf-8")
    write_model_card(directory)
