"""Fit the baseline paper's Word2Vec: stop words removed, the rest lemmatised."""

from collections.abc import Sequence

import numpy as np
import simplemma
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from detector.common.exceptions import InputError
from detector.models.classical.word_vectors import WordVectors, extract_alphabetic_words
from detector.training.classical.gensim_install import require_gensim
from detector.training.recipe import Recipe


def lemmatise_texts(texts: Sequence[str]) -> tuple[dict[str, str], list[list[str]]]:
    """Return the lemma of each word form in `texts`, and each text as a list of lemmas."""
    posts = [extract_alphabetic_words(text) for text in texts]
    word_forms = sorted({word for post in posts for word in post} - ENGLISH_STOP_WORDS)
    lemmas = {word: simplemma.lemmatize(word, lang="en").lower() for word in word_forms}
    return lemmas, [[lemmas[word] for word in post if word in lemmas] for post in posts]


def fit_word_vectors(texts: Sequence[str], recipe: Recipe) -> WordVectors:
    """Fit Word2Vec on `texts` with the `word2vec` settings and the seed of `recipe`."""
    require_gensim()
    from gensim.models import Word2Vec

    lemmas, sentences = lemmatise_texts(texts)
    # One worker, because several are not deterministic.
    try:
        model = Word2Vec(seed=recipe.seed, workers=1, **recipe.word2vec)
    except (TypeError, ValueError) as error:
        raise InputError(f"The recipe's [word2vec] cannot be used: {error}.") from error
    model.build_vocab(sentences)
    if not len(model.wv):
        raise InputError("Too few posts for Word2Vec: no word is frequent enough.")
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    lemma_rows = model.wv.key_to_index
    rows = {word: lemma_rows[lemma] for word, lemma in lemmas.items() if lemma in lemma_rows}
    # Rounded now, so that training sees the vectors that are stored.
    return WordVectors(rows, model.wv.vectors.astype(np.float16).astype(np.float32))
