import pandas as pd

from detector.cases.tour import load_tour_dataset
from detector.ingest.sample import CREDIT, get_sample_path


def test_without_the_sample_nothing_is_labelled_human_and_the_note_says_why():
    dataset = load_tour_dataset()
    assert set(dataset.table["label"]) == {"ai"}
    assert "Simulated" in dataset.notes[0]
    assert "cannot show false alarms" in dataset.notes[0]


def test_only_the_samples_human_rows_are_labelled_human():
    # A model-written substitute with the sample's layout.
    sample = pd.DataFrame(
        {"text": [f"sentence number {n} here" for n in range(240)], "label": ["human", "gpt"] * 120}
    )
    sample.to_csv(get_sample_path(), index=False)
    dataset = load_tour_dataset()
    human = dataset.table[dataset.table["label"] == "human"]
    assert set(human["text"]) == set(sample["text"][::2])
    assert human["author"].str.startswith("example_user_").all()
    assert "Simulated" in dataset.notes[0]
    assert CREDIT in dataset.notes[0]
