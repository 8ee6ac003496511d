import json

import pytest
from fakes import skip_unless_gensim

from detector import FintweetError
from detector.reporting.benchmark_tables import RESULTS_PATH, load_benchmark
from detector.research.papers import runner
from detector.research.papers.plan import load_rows
from detector.research.papers.publish import MARKER, PAGE_PATH, render_markdown
from detector.research.papers.samples import draw_samples
from detector.research.papers.sizes import SampleSizes
from detector.training.recipe import list_recipe_names


@pytest.fixture
def benchmark(fintweet, labelled_file, word_model, tmp_path, monkeypatch):
    skip_unless_gensim()
    monkeypatch.setattr(runner, "_TIMED_SECONDS", 0.01)
    (tmp_path / "gone.toml").write_text(f"backbone = '{tmp_path}'")
    (tmp_path / "rows.toml").write_text(f"""
        detection = [
            {{ title = "Gone", recipe = '{tmp_path / "gone.toml"}', paper = 0.94 }},
            {{ title = "Bayes", recipe = "seven-classes/naive-bayes-grid" }},
            {{ title = "Ours", shipped = '{word_model}' }},
        ]
        families = [{{ title = "Too few", recipe = "three-classes/tfidf-knn" }}]
        quillbot = [{{ title = "k-NN", recipe = "three-classes/tfidf-knn" }}]
        windows = [{{ title = "1", recipe = "three-classes/word2vec-knn", window = 1, seeds = 2 }}]
    """)
    arguments = ["--rows", tmp_path / "rows.toml", "--work", tmp_path / "work"]
    arguments += ["--data", labelled_file, "-o", tmp_path / "results.json"]
    return lambda *extra_arguments: fintweet("benchmark", *arguments, *extra_arguments)


def test_the_two_steps_fill_the_tables_and_a_second_run_trains_nothing(benchmark, tmp_path):
    results = tmp_path / "results.json"
    assert benchmark("--step", "train")[0] == 0
    shift = load_benchmark(results)["Human or AI: shift"].set_index("Model")
    assert shift.loc["Ours", "Accuracy"] == "not run yet"
    assert shift.loc["Bayes", "Posts a second"] == "not timed"

    status, stdout, _ = benchmark("--step", "measure")
    tables = load_benchmark(results)
    assert (status, stdout) == (0, render_markdown(tables) + "\n")
    shift = tables["Human or AI: shift"].set_index("Model")
    assert shift.loc["Gone"].tolist() == [
        "not run: its checkpoint could not be loaded",
        *"–" * 7,
        "0.94",
    ]
    assert shift.loc["Ours", ["Accuracy", "AUC"]].tolist() == ["1.000 (0.86–1.00)", "1.000 ± 0.000"]
    assert shift.loc["Bayes", "Posts a second"].replace(",", "").isdecimal()
    assert tables["PAN pairs: rewrites"].set_index("Model").loc["Ours", "mean"] == "1.000"
    assert tables["Human, ChatGPT or QuillBot"].loc[0, "F1"] == "1.000"
    assert "Window 1 is best" in tables["Word2Vec's window"].attrs["note"]
    assert not any(title.startswith("Which model") for title in tables)

    before = results.read_bytes()
    stderr = benchmark()[2]
    assert "Gone" in stderr and "Bayes" not in stderr
    assert results.read_bytes() == before


def test_measuring_before_training_keeps_the_results_file(benchmark, tmp_path):
    (tmp_path / "results.json").write_text("earlier")
    status, _, stderr = benchmark("--step", "measure")
    assert (status, (tmp_path / "results.json").read_text()) == (1, "earlier")
    assert "without --step" in stderr


def test_full_removes_the_limits_that_are_not_given(benchmark, tmp_path):
    benchmark("--full", "--eval-posts", 10, "--step", "train")
    posts = json.loads((tmp_path / "results.json").read_text())["tables"]["detection"]["posts"]
    assert posts == {"train": 72, "val": 24, "test": 10, "shift": 10, "rewrites": 24}


def test_samples_are_balanced_and_drawn_from_their_split(labelled):
    sample = draw_samples(labelled, SampleSizes(posts=20, val_posts=8, eval_posts=12))["detection"]
    for split, count in {"train": 10, "val": 4, "test": 6, "shift": 6}.items():
        assert set(sample[split]["split"]) == {split}
        assert sample[split]["label"].value_counts().to_dict() == {"human": count, "ai": count}
    originals, rewrites = sample["rewrites"][:12], sample["rewrites"][12:]
    assert originals["id"].tolist() == rewrites["original_id"].tolist()


def test_the_wild_split_gets_a_table_and_no_model_trains_on_it(fintweet, labelled, tmp_path):
    is_wild = labelled["split"] == "shift"
    labelled.assign(split=labelled["split"].mask(is_wild, "wild")).to_csv(tmp_path / "posts.csv")
    rows = tmp_path / "rows.toml"
    rows.write_text('detection = [{ title = "k-NN", recipe = "three-classes/tfidf-knn" }]')
    arguments = ["--data", tmp_path / "posts.csv", "--rows", rows, "--work", tmp_path]
    assert fintweet("benchmark", *arguments, "--step", "train", "-o", tmp_path / "r.json")[0] == 0
    note = load_benchmark(tmp_path / "r.json")["Human or AI: wild"].attrs["note"]
    assert "24 posts of `wild`" in note
    assert "the same 72 posts" in note
    assert "earlier" not in note


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('other = [{ title = "a", recipe = "b" }]', "only the lists"),
        ('detection = [{ recipe = "b" }]', "title is missing"),
        ('detection = [{ title = "a" }]', "needs one of"),
        ('windows = [{ title = "a", shipped = "fast" }]', "needs one of"),
        ('windows = [{ title = "a", recipe = "b", seeds = 0 }]', "seeds cannot be 0"),
    ],
)
def test_an_invalid_row_is_named(tmp_path, content, expected):
    (tmp_path / "rows.toml").write_text(content)
    with pytest.raises(FintweetError, match=expected):
        load_rows(tmp_path / "rows.toml")


def test_the_open_detector_reads_fake_as_ai_in_the_order_given(tiny_backbone):
    from transformers import AutoModelForSequenceClassification, pipeline

    from detector.research.papers.open_detector import OpenDetector

    labels = {"id2label": {0: "Fake", 1: "Real"}, "initializer_range": 0.5}
    directory = tiny_backbone("bert", auto=AutoModelForSequenceClassification, **labels)
    texts = ["robust landscape journey realm", "moon", "dump pump"]
    outputs = [pipeline("text-classification", directory)(text, top_k=None) for text in texts]
    fake = [
        next(entry["score"] for entry in answer if entry["label"] == "Fake") for answer in outputs
    ]
    odds = OpenDetector(directory, "cpu").predict(texts).ai
    assert runner.sigmoid(odds) == pytest.approx(fake, abs=1e-4)


def test_the_results_file_has_every_row_and_the_docs_show_it():
    rows, tables = load_rows(), json.loads(RESULTS_PATH.read_text())["tables"]
    for table, table_rows in rows.items():
        assert [row["title"] for row in tables[table]["rows"]] == [row.title for row in table_rows]
        assert {row.recipe for row in table_rows} <= {"", *list_recipe_names()}
    assert PAGE_PATH.read_text(encoding="utf-8").endswith(
        f"{MARKER}\n{render_markdown(load_benchmark())}"
    )
