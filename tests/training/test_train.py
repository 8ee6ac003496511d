import json

import numpy as np
import pytest
from fakes import skip_unless_gensim

from detector import Detector
from detector.common.exceptions import InputError, ModelError
from detector.models.transformer.network import Network
from detector.training.classical.estimators import ALGORITHMS, create_estimator
from detector.training.classical.onnx_export import export_onnx
from detector.training.recipe import list_recipe_names, load_recipe
from detector.training.train import train_model
from detector.training.transformer import finetune
from detector.training.transformer.backbone import load_backbone

QUICK = {"epochs": 8, "rate": 0.02, "batch_size": 32}


def compute_accuracy(model, labelled):
    test = labelled[labelled["split"] == "test"]
    detector = Detector.load(model)
    scored = detector.score(test["text"].tolist())
    classes = detector.directory.classes
    likeliest = scored[[f"p_{name}" for name in classes]].to_numpy().argmax(axis=1)
    return np.mean(np.take(classes, likeliest) == test["family"])


def read_files(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


@pytest.mark.parametrize(
    ("recipe", "architecture"),
    [
        ("seven-classes/deberta", "deberta"),
        ("seven-classes/deberta", "deberta-v2"),
        ("seven-classes/electra", "electra"),
        ("seven-classes/bert", "bert"),
        ("seven-classes/distilbert", "distilbert"),
        ("seven-classes/albert", "albert"),
        ("seven-classes/small", "bert"),
        ("pan/bcav", "bert"),
    ],
)
def test_each_architecture_learns_and_loads(
    recipe, architecture, tiny_backbone, labelled, tmp_path
):
    # A random network has nothing to offer frozen, so its embeddings train too.
    settings = QUICK | {"backbone": tiny_backbone(architecture), "freeze_embeddings": False}
    directory = train_model(load_recipe(recipe, **settings), labelled, tmp_path / "model")
    assert directory.classes == ["human", "gpt", "llama", "quillbot"]
    assert {"README.md", "calibration.json", "weights.safetensors"} <= read_files(
        directory.path
    ).keys()
    assert compute_accuracy(directory.path, labelled) > 0.9


def test_a_diverging_run_stops_and_leaves_no_model(tiny_backbone, labelled, tmp_path):
    recipe = load_recipe("seven-classes/bert", backbone=tiny_backbone("bert"), rate=1e30)
    with pytest.raises(ModelError, match="diverged"):
        train_model(recipe, labelled, tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("name", "layers", "trained"),
    [
        ("deberta", 12, {8, 9, 10, 11}),
        ("electra", 12, {8, 9, 10, 11}),
        ("bert", 12, {8, 9, 10, 11}),
        ("distilbert", 6, {3, 4, 5}),
    ],
)
def test_the_papers_layers_are_frozen(name, layers, trained, tiny_backbone):
    recipe = load_recipe(f"seven-classes/{name}", backbone=tiny_backbone(name, layers))
    assert (recipe.batch_size, recipe.rate, recipe.epochs) == (32, 2e-5, 5)
    weights = load_backbone(recipe, 7).network.encoder.named_parameters()
    free = [key.split(".") for key, value in weights if value.requires_grad]
    assert {int(parts[2]) for parts in free if parts[1] == "layer"} == trained


def test_bcav_has_the_papers_filters_and_ignores_padding(tiny_backbone):
    network = load_backbone(load_recipe("pan/bcav", backbone=tiny_backbone("bert")), 2).network
    filters = [(each.kernel_size[0], each.out_channels) for each in network.head.convolutions]
    assert filters == [(3, 100), (4, 100), (5, 100)]
    short, long = [2, 5, 3], [2, *range(4, 20), 3]
    alone, padded = (
        network.eval().compute_outputs(rows)[0].tolist() for rows in ([short], [short, long])
    )
    assert alone == pytest.approx(padded, abs=1e-5)


def test_an_interrupted_run_keeps_the_old_model_and_resumes_to_the_same_weights(
    tiny_backbone, labelled, tmp_path, monkeypatch
):
    recipe = load_recipe("seven-classes/bert", backbone=tiny_backbone("bert"), epochs=2, rate=0.01)
    whole = train_model(recipe, labelled, tmp_path / "whole")
    out = train_model(load_recipe("three-classes/tfidf-knn"), labelled, tmp_path / "model").path
    before, steps, run = read_files(out), iter(range(4)), Network.compute_outputs

    def run_four_steps(network, rows):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return run(network, rows)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(finetune, "CHECKPOINT_SECONDS", -1)
        patch.setattr(Network, "compute_outputs", run_four_steps)
        train_model(recipe, labelled, out)
    assert read_files(out) == before

    messages = []
    resumed = train_model(recipe, labelled, out, log=messages.append)
    assert any(message.startswith("Resuming at step 4 ") for message in messages)
    assert resumed.checksums == whole.checksums
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["model", "whole"]


@pytest.mark.parametrize(
    ("recipe", "changes", "error", "cause"),
    [
        ("pan/bcav", {"head": "lstm"}, InputError, "Unknown head lstm"),
        ("seven-classes/vote", {"algorithm": "magic"}, InputError, "Unknown algorithm magic"),
        ("seven-classes/vote", {"features": ["glove"]}, InputError, "glove"),
        ("seven-classes/vote", {"posts": 2}, InputError, "Raise posts"),
        ("seven-classes/vote", {"word2vec": {"windows": 1}}, InputError, "windows"),
        ("three-classes/tfidf-svm", {"estimator": {"depth": 1}}, InputError, "depth"),
        ("three-classes/tfidf-svm", {"grid": {"cv": 3}}, InputError, "grid"),
        ("seven-classes/bert", {"backbone": "{empty}"}, ModelError, "could not be loaded"),
    ],
)
def test_a_failed_run_names_its_cause_and_leaves_the_model(
    recipe, changes, error, cause, labelled, tmp_path_factory, tmp_path
):
    if "word2vec" in changes:
        skip_unless_gensim()
    out = train_model(load_recipe("three-classes/tfidf-knn"), labelled, tmp_path / "model").path
    before = read_files(out)
    if "backbone" in changes:
        changes = {"backbone": str(tmp_path_factory.mktemp("empty"))}
    with pytest.raises(error, match=cause):
        train_model(load_recipe(recipe, **changes), labelled, out)
    assert read_files(out) == before


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_stored_graph_agrees_with_its_estimator(algorithm, classes):
    import onnxruntime

    features = np.random.default_rng(0).normal(size=(90, 4)).astype(np.float32)
    estimator = create_estimator(algorithm, 0, {}).fit(features[:60], np.arange(60) % classes)
    graph = onnxruntime.InferenceSession(export_onnx(estimator, 4))
    [stored] = graph.run(["probabilities"], {"features": features[60:]})
    assert stored == pytest.approx(estimator.predict_proba(features[60:]), abs=1e-4)


@pytest.mark.parametrize("features", ["tfidf", "word2vec", "both"])
def test_each_kind_of_feature_learns_and_is_stored_as_data(features, labelled, tmp_path):
    if features != "tfidf":
        skip_unless_gensim()
    directory = train_model(
        load_recipe(f"three-classes/{features}-random-forest"), labelled, tmp_path / "m"
    )
    assert {name.partition(".")[2] for name in directory.checksums} == {"npz", "onnx"}
    assert compute_accuracy(directory.path, labelled) > 0.9


def test_tfidf_matches_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    from detector.training.classical.trainer import fit_tfidf

    tfidf = fit_tfidf(["The coins fall", "coin coin bank", "a bank"], load_recipe("own"))
    expected = TfidfVectorizer().fit(["coin fall", "coin coin bank", "bank"])
    ours = tfidf.transform(["Coins? The coin, 99 fall bank", "unseen"])
    assert ours == pytest.approx(expected.transform(["coin coin fall bank", ""]).toarray())


def test_a_grid_keeps_what_is_best_on_val(labelled, tmp_path):
    recipe = load_recipe("three-classes/tfidf-decision-tree", grid={"max_depth": [1, 50, 2]})
    assert train_model(recipe, labelled, tmp_path / "m").settings["chosen"] == {"max_depth": 50}


def test_every_built_in_grid_fits_its_estimator():
    recipes = [load_recipe(name) for name in list_recipe_names()]
    searched = [recipe for recipe in recipes if recipe.grid]
    assert len(searched) == 7
    for recipe in searched:
        assert recipe.grid.keys() <= ALGORITHMS[recipe.algorithm]().get_params().keys()


def test_a_named_model_from_a_file_of_any_classes_is_offered_to_the_app(
    fintweet, labelled, tiny_backbone, tmp_path, monkeypatch
):
    from detector.models.manifest import list_user_models

    monkeypatch.setenv("FINTWEET_HOME", str(tmp_path))
    own = labelled[["text", "family"]].replace({"llama": "Next Year 9"})
    own.rename(columns={"text": "Tweet", "family": "Label"}).to_csv(
        tmp_path / "own.csv", index=False
    )
    status, _, err = fintweet(
        "train", tmp_path / "own.csv", "--name", "mine", "--backbone", tiny_backbone("electra")
    )
    assert status == 0, err
    assert list_user_models() == ["mine"]
    manifest = json.loads((tmp_path / "models/mine/model.json").read_text())
    assert manifest["classes"] == ["human", "gpt", "next_year_9", "quillbot"]


def test_a_recipe_extends_a_file_beside_it(tmp_path):
    (tmp_path / "base.toml").write_text('extends = "pan/bcav"\nepochs = 2')
    (tmp_path / "mine.toml").write_text('extends = "base.toml"\nrate = 1')
    recipe = load_recipe(tmp_path / "mine.toml", seed=3, posts=None)
    assert (recipe.name, recipe.head, recipe.epochs, recipe.rate, recipe.seed) == (
        ("mine", "bcav", 2, 1, 3)
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("epochs = ", "not valid TOML"),
        ("epoch = 5", "epoch is an unknown key"),
        ('epochs = "five"', "epochs cannot be 'five'"),
        ("epochs = 0", "epochs must be above 0"),
        ("window = 1", r"under \[word2vec\]"),
        ("split = [0.8, 0.2]", r"split\[2\] is missing"),
        ("split = [0.8, 0.3, -0.1]", "three shares"),
        ("token_dropout = 2", "from 0 to 1"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "nothing"', "No recipe nothing"),
    ],
)
def test_a_bad_recipe_is_explained(content, cause, tmp_path):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(InputError, match=cause):
        load_recipe(tmp_path / "mine.toml")
