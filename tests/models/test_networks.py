import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from transformers import AutoConfig, AutoModel

from detector.models.classical.forest import ForestClassifier
from detector.models.classical.word_vectors import WordVectors
from detector.models.transformer.bert_to_deberta import (
    build_deberta_config,
    convert_to_deberta_weights,
)
from detector.models.transformer.deberta_encoder import DebertaEncoder
from detector.models.transformer.network import Network, build_encoder, pad_token_ids
from detector.models.transformer.torch_engine import run_batched
from detector.models.transformer.weights import load_weights, merge_adapters, save_weights
from detector.training.classical.forest import export_forest_arrays
from detector.training.transformer.adapters import LoraLinear


@pytest.mark.parametrize("model_type", ["bert", "roberta"])
def test_an_encoder_rewritten_as_deberta_gives_the_same_outputs(model_type):
    torch.manual_seed(0)
    shape = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    config = AutoConfig.for_model(model_type, vocab_size=50, initializer_range=0.5, **shape)
    bert = AutoModel.from_config(config).eval()
    weights = convert_to_deberta_weights(
        {k: v.numpy() for k, v in bert.state_dict().items()}, model_type, 20
    )
    deberta = build_encoder(build_deberta_config(config.to_dict(), 20)).eval()
    deberta.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    ids = torch.randint(3, 50, (2, 12))
    outputs = deberta(deberta.get_input_embeddings()(ids), torch.ones_like(ids))
    torch.testing.assert_close(outputs.last_hidden_state, bert(ids)[0], atol=1e-4, rtol=0)


def build_tiny_config():
    bert = AutoConfig.for_model(
        "bert", vocab_size=50, hidden_size=16, num_hidden_layers=2, num_attention_heads=2
    )
    return build_deberta_config(bert.to_dict(), 48)


def test_the_encoder_gives_the_hidden_states_of_transformers_deberta():
    torch.manual_seed(0)
    config = build_tiny_config()
    reference = AutoModel.from_config(AutoConfig.for_model(**config, initializer_range=0.3)).eval()
    encoder = build_encoder(config)
    assert isinstance(encoder, DebertaEncoder)
    encoder.load_state_dict(reference.state_dict())
    # Longer than the relative span in both directions, and padded.
    ids, mask = pad_token_ids([range(3, 48), range(3, 12)], "cpu")
    actual = encoder(encoder.get_input_embeddings()(ids), mask, output_hidden_states=True)
    expected = reference(ids, mask, output_hidden_states=True)
    torch.testing.assert_close(
        torch.stack(actual.hidden_states)[:, mask == 1],
        torch.stack(expected.hidden_states)[:, mask == 1],
        atol=1e-4,
        rtol=0,
    )


def test_a_deberta_with_other_settings_is_built_by_transformers():
    encoder = build_encoder(build_tiny_config() | {"position_buckets": 8})
    assert type(encoder).__name__ == "DebertaV2Model"


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float16, 1e-2)])
def test_token_batches_give_each_row_its_own_output(dtype, tolerance):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = Network(build_encoder(build_tiny_config()), "mean", 3).requires_grad_(False)
    rows = [rng.integers(50, size=rng.integers(2, 48)).tolist() for _ in range(100)]
    expected = np.concatenate([network.compute_outputs([row]) for row in rows])
    network.encoder.to(dtype)
    np.testing.assert_allclose(run_batched(network, rows), expected, atol=tolerance)


def test_stored_adapters_merge_to_the_layer_that_was_trained(tmp_path):
    torch.manual_seed(0)
    layer = LoraLinear(torch.nn.Linear(8, 6), rank=2).requires_grad_(False)
    layer.up.normal_()
    save_weights({"a.up": layer.up.numpy(), "a.down": layer.down.numpy()}, tmp_path / "w")
    merged = merge_adapters({"a.weight": layer.weight.numpy()}, load_weights(tmp_path / "w"))
    states = torch.randn(1, 3, 8)
    expected = states.numpy() @ merged["a.weight"].T + layer.bias.numpy()
    np.testing.assert_allclose(layer(states), expected, atol=0.05)


def test_the_stored_forest_votes_like_scikit_learn():
    rng = np.random.default_rng(0)
    names = [f"w{a}{b}" for a in "abcdefgh" for b in "abcdefgh"]
    vectors = WordVectors(
        dict(zip(names, range(64), strict=True)), rng.integers(9, size=(64, 4)).astype("f")
    )
    forest = RandomForestClassifier(10, min_samples_leaf=3, random_state=0)
    forest.fit(vectors.transform(names), rng.choice([0, 1, 3], 64))
    scores = ForestClassifier(vectors.to_arrays() | export_forest_arrays(forest, 4)).predict(names)
    expected = forest.predict_proba(vectors.transform(names))
    np.testing.assert_allclose(1 / (1 + np.exp(scores.ai)), expected[:, 0], atol=0.005)
    assert scores.families[:, 1].max() < 0.01
