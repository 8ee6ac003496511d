"""Rewrite the originals with every generator, and write the corpus."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from detector.common.csv_encoding import encode_csv
from detector.common.exceptions import InputError, ModelError
from detector.common.files import write_atomically
from detector.ingest.schema.labels import normalise_class_name
from detector.research.generation.backends import Backend, create_backend
from detector.research.generation.cleaning import REJECTION_REASONS
from detector.research.generation.journal import Journal
from detector.research.generation.recipe import GenerateRecipe, check_class_names
from detector.research.generation.rewrites import (
    TRIMMED,
    Rewrites,
    import_rewrites,
    request_rewrites,
)
from detector.training.corpus import _split_groups

_WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": encode_csv,
    ".jsonl": lambda table: table.to_json(orient="records", lines=True).encode(),
    ".parquet": lambda table: table.to_parquet(index=False),
}
_COLUMNS = ["id", "text", "label", "family", "generator", "task", "original_id", "group", "split"]


def generate_corpus(
    originals: pd.DataFrame,
    output_path: Path,
    recipe: GenerateRecipe,
    *,
    imports: Sequence[tuple[str, Path]] = (),
    limit: int | None = None,
    workers: int = 1,
    log: Callable[[str], None],
) -> pd.DataFrame:
    """Write `originals` and their rewrites to `output_path`; return each class's counts.

    `recipe` names the generators, and `imports` the classes to read from files. `limit` caps the
    originals, `workers` the concurrent requests, and notes go to `log`. The same call resumes.
    """
    check_class_names([name for name, _ in imports] + [item.name for item in recipe.generators])
    if output_path.suffix.lower() not in _WRITERS or output_path.is_dir():
        raise InputError(f"The output must be a file that ends in {', '.join(_WRITERS)}.")
    backends = [create_backend(generator) for generator in recipe.generators]

    # Imports come first, so that no model is asked about a post that they lack.
    classes = [import_rewrites(originals, name, path, log) for name, path in imports]
    for rewrites in classes:
        originals = _select_complete_originals(originals, rewrites, log)
    originals = originals.iloc[:limit]

    with closing(Journal(output_path.with_name(f"{output_path.name}.journal"))) as journal:
        clients = list(zip(recipe.generators, backends, strict=True))
        _check_backends(
            [backend for generator, backend in clients if not journal.read_entries(generator)]
        )
        for generator, backend in clients:
            try:
                rewrites = request_rewrites(originals, generator, backend, recipe, journal, workers)
            except ModelError as error:
                raise ModelError(f"{error} Nothing is lost: the same command resumes.") from error
            classes.append(rewrites)
            originals = _select_complete_originals(originals, rewrites, log)

    corpus = _build_corpus(originals, classes, recipe)
    with write_atomically(output_path) as file:
        file.write(_WRITERS[output_path.suffix.lower()](corpus))
    log(f"Wrote {output_path}: {len(classes) + 1} classes of {len(originals):,} posts.")
    return pd.DataFrame(
        [
            {"class": normalise_class_name(item.name), "kept": len(originals)}
            | {reason: item.removed[reason] for reason in (TRIMMED, *REJECTION_REASONS)}
            for item in classes
        ]
    )


def _check_backends(backends: Sequence[Backend]) -> None:
    """Report every unavailable backend at once, rather than one failure per run."""
    errors = []
    for backend in backends:
        try:
            backend.check_available()
        except ModelError as error:
            errors.append(str(error))
    if errors:
        raise ModelError(" ".join(dict.fromkeys(errors)))


def _select_complete_originals(
    originals: pd.DataFrame, rewrites: Rewrites, log: Callable[[str], None]
) -> pd.DataFrame:
    """A post that one class lacks is dropped from all, or topic would identify that class."""
    kept = originals[originals["id"].isin(rewrites.kept)]
    if kept.empty:
        reason_counts = ", ".join(
            f"{reason}: {rewrites.removed[reason]:,}" for reason in REJECTION_REASONS
        )
        raise InputError(f"{rewrites.name} has no usable rewrite of any post ({reason_counts}).")
    if dropped_count := len(originals) - len(kept):
        log(f"Posts dropped for want of a rewrite by {rewrites.name}: {dropped_count:,}.")
    return kept


def _build_corpus(
    originals: pd.DataFrame, classes: Sequence[Rewrites], recipe: GenerateRecipe
) -> pd.DataFrame:
    ids = originals["id"]
    human = originals.assign(split=_split_groups(originals["group"], recipe.split))
    parts = [human.assign(label="human", family="human", generator="", task="", original_id="")]
    for item in classes:
        name = normalise_class_name(item.name)
        texts, tasks = zip(*(item.kept[original] for original in ids), strict=True)
        rewritten = human.assign(id=ids + f"-{name}", original_id=ids, text=texts, task=tasks)
        parts.append(rewritten.assign(label="ai", family=name, generator=item.generator))
    return pd.concat(parts).sort_values("id")[_COLUMNS]
