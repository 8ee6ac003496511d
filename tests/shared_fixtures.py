"""Posts whose class shows in their words, tiny backbones, and the command line."""

import random

import pandas as pd
import pytest

from detector.cli import main

VOCABULARY = {
    "human": "moon bag dump pump lol rekt broke chart dip wallet ape rug",
    "gpt": "landscape robust innovative journey exciting potential evolving vibrant foster realm",
    "quillbot": "utilize purchase currency acquire obtain funds commence assets sum monetary",
    "llama": "thrilled announce community amazing together grateful proud support dream team",
}


def make_post(family, rng):
    return "the {} {} and {} {} with {} {}".format(*rng.sample(VOCABULARY[family].split(), 6))


@pytest.fixture(scope="session")
def labelled_file(tmp_path_factory):
    rng = random.Random(0)
    rows = [
        {
            "id": f"{family}-{index}",
            "text": make_post(family, rng),
            "family": family,
            "original_id": "" if family == "human" else f"human-{index}",
            "split": ("train", "train", "train", "val", "test", "shift")[index % 6],
        }
        for family in VOCABULARY
        for index in range(72)
    ]
    path = tmp_path_factory.mktemp("labelled") / "posts.csv"
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


@pytest.fixture(scope="session")
def labelled(labelled_file):
    from detector.training.corpus import load_corpus

    return load_corpus(labelled_file)


@pytest.fixture(scope="session")
def word_model(labelled, tmp_path_factory):
    from detector.training.recipe import load_recipe
    from detector.training.train import train_model

    recipe = load_recipe("three-classes/tfidf-logistic-regression")
    return train_model(recipe, labelled, tmp_path_factory.mktemp("models") / "words").path


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A directory with a random network of an architecture, laid out as on the hub."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *" ".join(VOCABULARY.values()).split()]
    tokenizer = Tokenizer(models.WordLevel({t: i for i, t in enumerate(tokens)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    bert = {"intermediate_size": 32, "hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    own = {
        "distilbert": {"hidden_dim": 32},
        "albert": bert | {"embedding_size": 8},
        "electra": bert | {"embedding_size": 16},
        # As microsoft/deberta-base is configured.
        "deberta": bert
        | {"relative_attention": True, "pos_att_type": "c2p|p2c", "position_biased_input": False},
    }

    def build_backbone(model_type, layers=2, auto=AutoModel, **settings):
        directory = tmp_path_factory.mktemp(model_type)
        config = AutoConfig.for_model(
            model_type,
            vocab_size=len(tokens),
            hidden_size=16,
            num_hidden_layers=layers,
            num_attention_heads=2,
            max_position_embeddings=128,
            **own.get(model_type, bert) | settings,
        )
        torch.manual_seed(0)
        auto.from_config(config).save_pretrained(directory)
        wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]")
        wrapped.save_pretrained(directory)
        return str(directory)

    return build_backbone


@pytest.fixture
def fintweet(capsys):
    """Run the command; return its status, stdout and stderr."""

    def run_command(*arguments):
        capsys.readouterr()
        return main([str(argument) for argument in arguments]), *capsys.readouterr()

    return run_command
