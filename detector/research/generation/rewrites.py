"""One class's rewrites: requested from a model, or imported from a file."""

import math
import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from detector.common.exceptions import InputError
from detector.ingest import read_table
from detector.ingest.schema.headers import normalise_header
from detector.research.generation.backends import Backend
from detector.research.generation.cleaning import Rewrite, extract_rewrite
from detector.research.generation.journal import Journal, JournalEntry
from detector.research.generation.recipe import PLACEHOLDER, GenerateRecipe, Generator
from detector.text.normalise import normalise_text

TRIMMED = "preambles"
# The default token limit leaves room for reasoning, so it does not bound the post itself.
_DEFAULT_MAX_WORDS = 150


@dataclass
class Rewrites:
    """The rewrites of the class `name`, and counts of what was removed."""

    name: str
    generator: str
    kept: dict[str, tuple[str, str]] = field(default_factory=dict)
    """Text and task, by the id of the original."""
    removed: Counter[str] = field(default_factory=Counter)

    def add_rewrite(self, original_id: str, task: str, rewrite: Rewrite) -> None:
        """Keep `rewrite`, made by `task`, if it is the first usable one of `original_id`."""
        if rewrite.rejection_reason:
            self.removed[rewrite.rejection_reason] += 1
        elif original_id not in self.kept:
            self.kept[original_id] = (rewrite.text, task)
            self.removed[TRIMMED] += rewrite.trimmed


def request_rewrites(
    originals: pd.DataFrame,
    generator: Generator,
    backend: Backend,
    recipe: GenerateRecipe,
    journal: Journal,
    workers: int,
) -> Rewrites:
    """Rewrite `originals` with `generator` through `backend`, on `workers` threads.

    `recipe` gives the prompts and the attempt limit. Replies in `journal` are not requested again.
    """
    stored_entries = journal.read_entries(generator)
    max_words = _DEFAULT_MAX_WORDS if generator.options is None else math.inf

    def run_attempts(original_id: str, original: str) -> list[tuple[str, Rewrite]]:
        def parse_entry(entry: JournalEntry) -> Rewrite:
            word_limit = max(max_words, 2 * len(original.split()))
            return extract_rewrite(entry.reply, entry.finish, original, word_limit)

        entries = stored_entries.get(original_id, {})
        if all(parse_entry(entry).rejection_reason for entry in entries.values()):
            entries = {index: entry for index, entry in entries.items() if not entry.is_retryable}
        results = []
        for attempt in range(recipe.attempts):
            if (entry := entries.get(attempt)) is None:
                rng = random.Random(f"{generator.name} {original_id} {attempt}")
                name = rng.choice(sorted(recipe.prompts))
                prompt = recipe.prompts[name].replace(PLACEHOLDER, original)
                reply = backend.request_reply(prompt, rng.getrandbits(31))
                entry = JournalEntry(name, reply.text, reply.finish)
                journal.add_entry(generator, original_id, attempt, entry)
            rewrite = parse_entry(entry)
            results.append((f"rewrite:{entry.prompt}", rewrite))
            if not rewrite.rejection_reason:
                break
        return results

    rewrites = Rewrites(generator.name, generator.model)
    with ThreadPoolExecutor(workers) as pool:
        try:
            results = pool.map(run_attempts, originals["id"], originals["clean"])
            progress = tqdm(results, generator.name, len(originals), unit="post", mininterval=1)
            for attempts, original_id in zip(progress, originals["id"], strict=True):
                for task, rewrite in attempts:
                    rewrites.add_rewrite(original_id, task, rewrite)
        finally:
            pool.shutdown(cancel_futures=True)
    return rewrites


def import_rewrites(
    originals: pd.DataFrame, name: str, path: Path, log: Callable[[str], None]
) -> Rewrites:
    """Read rewrites of `originals` from `path` as the class `name`; notes go to `log`.

    The file's `original` column holds a post's text or id, and `rewrite` the new text.
    """
    table = read_table(path, on_note=log).rename(columns=normalise_header)
    if sorted(table.columns.intersection(["original", "rewrite"])) != ["original", "rewrite"]:
        raise InputError(f"{path} needs the columns original (a post's text or id) and rewrite.")
    clean = dict(zip(originals["id"], originals["clean"], strict=True))
    by_text = {text: original for original, text in clean.items()}
    identified = originals[originals["own_id"] != ""]
    by_id = dict(zip(identified["own_id"], identified["id"], strict=True))

    rewrites, unmatched_count = Rewrites(name, name), 0
    for reference, text in zip(table["original"], table["rewrite"], strict=True):
        if original := by_id.get(reference.strip()) or by_text.get(normalise_text(reference)):
            rewrites.add_rewrite(
                original, "rewrite:imported", extract_rewrite(text, "", clean[original])
            )
        else:
            unmatched_count += 1
    if unmatched_count:
        log(f"Rows of {path} whose original is not among the usable posts: {unmatched_count:,}.")
    return rewrites
