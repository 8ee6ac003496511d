"""Input files or a saved case as one scored batch, with its findings and its report."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import pandas as pd

from detector.analysis.campaigns.findings import Findings
from detector.cases.annotations import Annotations
from detector.cases.filters import CaseFilter
from detector.cases.reviews import apply_reviews
from detector.cases.store import CASE_SUFFIX, Case
from detector.common.exceptions import InputError, ModelError
from detector.ingest import ReadOptions
from detector.ingest.dataset import InputDataset, append_dataset, load_files
from detector.models.calibration import DEFAULT_STRICTNESS, Calibration
from detector.models.manifest import SHIPPED_MODELS, ModelDirectory
from detector.scoring.batch import Batch
from detector.scoring.detector import Detector, ProgressCallback

type FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class Investigation:
    """A scored `batch` called `name`, with the `annotations` of the case that it came from."""

    name: str
    batch: Batch
    load_detector: Callable[[], Detector | None]
    """Returns the model that scored `batch`, or None if it is not installed."""
    annotations: Annotations | None = None
    case_filename: str | None = None
    added_filenames: tuple[str, ...] = ()
    """The inputs of `batch` that the case does not hold."""
    calibration_filename: str | None = None

    @cached_property
    def posts(self) -> pd.DataFrame:
        """Every post with its result, and with the case's corrected labels and notes."""
        posts = self.batch.posts
        return apply_reviews(posts, self.annotations.reviews) if self.annotations else posts

    @property
    def scope(self) -> CaseFilter:
        """The dates, cashtags and accounts that the case was saved with; empty without a case."""
        return self.annotations.scope if self.annotations else CaseFilter()

    @cached_property
    def findings(self) -> Findings:
        """The AI share, accounts, clusters, rings and bursts of the posts in `scope`."""
        return Findings(self.batch, self.scope.select(self.batch.posts))

    def render_report(self) -> str:
        """Return the evidence report on the posts in `scope` as HTML."""
        from detector.reporting.report import render_report

        return render_report(
            self.name,
            self.batch,
            annotations=self.annotations,
            detector=self.load_detector(),
            case_filename=self.case_filename,
            added_filenames=self.added_filenames,
            calibration_filename=self.calibration_filename,
            findings=self.findings,
        )


def load_investigation(
    files: FilePath | Sequence[FilePath],
    *,
    options: ReadOptions | None = None,
    model: str | Path | None = None,
    device: str | None = None,
    calibration: str | Path | None = None,
    strictness: float | None = None,
    on_note: Callable[[str], None] = warnings.warn,
    on_progress: ProgressCallback | None = None,
) -> Investigation:
    """Read `files` with `options` as one batch without repeated posts, and score it.

    `model` (default: `deberta`), `device` and `calibration` are as in `Detector.load`, and
    `strictness` (default: 0.01) as in `Detector.score`. The file `-` is stdin. Notes about the
    input go to `on_note`, and the number of posts scored and the total to `on_progress`.

    One of `files` may be a `.fintweet` case, which is never written to. It keeps its scores and
    annotations, and its model scores the posts that the other files add. `calibration` and
    `strictness` override the case's; `model` only locates the case's model.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    case_paths = [path for path in paths if path.suffix.lower() == CASE_SUFFIX]
    input_paths = [path for path in paths if path not in case_paths]
    if not paths:
        raise InputError("files is empty; give at least one path.")
    if len(set(map(Path.resolve, case_paths))) > 1:
        raise InputError("Two cases cannot be merged. Give one case, and any other input files.")
    options = options or ReadOptions()
    # An unreadable file must fail before any model is downloaded.
    dataset = load_files(_name_inputs(input_paths), options) if input_paths else None

    if case_paths:
        investigation = _open_case(case_paths[0], model, device, on_note)
        if dataset:
            investigation = _add_posts(investigation, dataset, on_progress)
        elif options != ReadOptions():
            on_note("A case keeps its own columns and date order; the reading options are unused.")
        batch = investigation.batch
        if calibration:
            batch = replace(batch, calibration=Calibration.load(calibration))
            if batch.calibration.model != batch.model.fingerprint:
                raise ModelError(f"{calibration} was made for another model than the case's.")
        if strictness is not None:
            batch.calibration.get_threshold(strictness)  # raises if it is not a calibrated level
            batch = replace(batch, strictness=strictness)
    else:
        assert dataset
        columns = dataset.get_columns()
        detector = Detector.load(
            model or SHIPPED_MODELS[0], device=device, calibration=calibration, on_note=on_note
        )
        strictness = DEFAULT_STRICTNESS if strictness is None else strictness
        detector.calibration.get_threshold(strictness)
        batch = Batch.score(detector, dataset, columns, strictness, on_progress)
        batch = replace(batch, day_first=options.day_first)
        investigation = Investigation(_build_name(dataset), batch, lambda: detector)
    for note in batch.notes:
        on_note(note)
    calibration_filename = Path(calibration).name if calibration else None
    return replace(investigation, batch=batch, calibration_filename=calibration_filename)


def _name_inputs(paths: list[Path]) -> list[tuple[str, bytes | Path]]:
    """Name each input by its file name, which keeps the user's directories out of a report."""
    is_name_unique = len({path.name for path in paths}) == len(set(paths))
    return [
        ("stdin", sys.stdin.buffer.read())
        if str(path) == "-"
        else (path.name if is_name_unique else path.as_posix(), path)
        for path in paths
    ]


def _build_name(dataset: InputDataset) -> str:
    first_name, *other_names = dataset.inputs
    return f"{first_name} and {len(other_names):,} more" if other_names else first_name


def _open_case(
    path: Path, model: str | Path | None, device: str | None, on_note: Callable[[str], None]
) -> Investigation:
    if not path.is_file():
        raise InputError(f"The case {path} does not exist.")
    case = Case(path)
    batch = case.load_batch()
    if model and ModelDirectory.open(model).fingerprint != batch.model.fingerprint:
        on_note(f"{path.name} keeps the scores of its own {batch.model.name} model, not {model}.")
    candidates = [name for name in (model, batch.model.name) if name]
    load_detector = partial(_find_detector, batch, candidates, device, on_note)
    name, annotations = case.read_summary().name, case.read_annotations()
    return Investigation(name, batch, cache(load_detector), annotations, path.name)


def _find_detector(
    batch: Batch, candidates: list[str | Path], device: str | None, on_note: Callable[[str], None]
) -> Detector | None:
    """Load the one of `candidates` that scored `batch`."""
    for name in candidates:
        with suppress(ModelError):
            if ModelDirectory.open(name).fingerprint == batch.model.fingerprint:
                detector = Detector.load(name, device=device, on_note=on_note)
                # Without its base, a cascade loads as its first stage.
                if detector.info.fingerprint == batch.model.fingerprint:
                    return replace(detector, calibration=batch.calibration)
    return None


def _add_posts(
    investigation: Investigation, addition: InputDataset, on_progress: ProgressCallback | None
) -> Investigation:
    """Append to the case's batch, in memory, the posts of `addition` that it lacks."""
    batch = investigation.batch
    if (detector := investigation.load_detector()) is None:
        raise ModelError(
            f"The {batch.model.name} model that scored {investigation.case_filename} is not "
            "installed, so it cannot score the other files. Rescore the case in the app first."
        )
    result = append_dataset(batch.dataset, batch.columns, addition, batch.day_first)
    return replace(
        investigation,
        batch=batch.extend(detector, result.dataset, result.columns, on_progress),
        added_filenames=tuple(result.dataset.inputs)[len(batch.dataset.inputs) :],
    )
