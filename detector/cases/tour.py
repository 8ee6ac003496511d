"""The tour's posts: a simulated pump, among real human sentences where those are installed."""

from dataclasses import replace
from itertools import chain

from detector.analysis.campaigns import simulation
from detector.ingest import read_posts
from detector.ingest.dataset import InputDataset, load_files
from detector.ingest.sample import CREDIT, get_sample_path

TOUR_NAME = "Tour (simulated)"
_HUMAN_POST_COUNT = 400
_SIMULATED = f"Simulated: the accounts, times and {simulation.CASHTAG} are made up."
_WITH_SAMPLE = f"The rings' posts are model-written, and the others are by people. {CREDIT}"
_WITHOUT_SAMPLE = (
    "Every post is model-written, so this tour cannot show false alarms or how people write. "
    "Run `fintweet setup` online to fetch the human sample."
)


def load_tour_dataset() -> InputDataset:
    """Return the tour's labelled posts, with a note that says what in them is simulated."""
    human_texts = _load_human_texts()
    investigation = simulation.load_example_investigation(human_texts)
    table = investigation.table
    is_planted = table["author"].isin(list(chain(*investigation.rings.values())))
    labels = is_planted.map({True: "ai", False: "human" if human_texts else "ai"})
    content = table.assign(label=labels).to_csv(index=False).encode()
    dataset = load_files([("simulated_tour.csv", content)])
    note = f"{_SIMULATED} {_WITH_SAMPLE if human_texts else _WITHOUT_SAMPLE}"
    return replace(dataset, notes=[note, *dataset.notes])


def _load_human_texts() -> list[str] | None:
    if not (path := get_sample_path()).is_file():
        return None
    sample = read_posts(path)
    texts = sample["text"][sample["label"] == "human"].drop_duplicates()
    return texts.sample(min(len(texts), _HUMAN_POST_COUNT), random_state=0).tolist()
