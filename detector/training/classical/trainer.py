"""Train one of the papers' estimators on TF-IDF, Word2Vec or both."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import ParameterGrid

from detector.common.exceptions import InputError
from detector.models.classical.onnx_classifier import GRAPH_FILENAME, Tfidf, build_feature_matrix
from detector.models.classical.word_vectors import WordVectors
from detector.training.classical.word2vec import fit_word_vectors, lemmatise_texts
from detector.training.extra import require_research_extra
from detector.training.job import TrainingJob
from detector.training.recipe import Recipe
from detector.training.sampling import draw_posts


def fit_tfidf(texts: Sequence[str], recipe: Recipe) -> Tfidf:
    """Fit TF-IDF on the lemmas of `texts`, keeping the `tfidf_words` of `recipe` most frequent."""
    lemmas, sentences = lemmatise_texts(texts)
    vectoriser = TfidfVectorizer(analyzer=list, max_features=recipe.tfidf_words).fit(sentences)
    vocabulary = vectoriser.vocabulary_
    columns = {word: int(vocabulary[key]) for word, key in lemmas.items() if key in vocabulary}
    return Tfidf(columns, vectoriser.idf_.astype(np.float32))


_FITTERS: dict[str, Callable[[Sequence[str], Recipe], Tfidf | WordVectors]] = {
    "tfidf": fit_tfidf,
    "word2vec": fit_word_vectors,
}


def train_classical(job: TrainingJob) -> dict[str, Any]:
    """Fit the estimator of `job`, write its files, and return the manifest's settings."""
    require_research_extra("xgboost", "skl2onnx", "onnxmltools")
    from detector.training.classical.estimators import ALGORITHMS, create_estimator
    from detector.training.classical.onnx_export import export_onnx

    recipe = job.recipe
    if recipe.algorithm not in ALGORITHMS:
        raise InputError(f"Unknown algorithm {recipe.algorithm}. Use: {', '.join(ALGORITHMS)}.")
    if not recipe.features or set(recipe.features) - _FITTERS.keys():
        raise InputError(f"features must list tfidf, word2vec or both, not {recipe.features}.")
    drawn = draw_posts(job.train, recipe)
    # The graph has one output for each class that the estimator saw.
    if missing := set(job.classes) - set(drawn["family"]):
        raise InputError(f"No {min(missing)} post is among the {len(drawn):,} drawn. Raise posts.")

    job.log(f"Fitting {' and '.join(recipe.features)}")
    extractors = [_FITTERS[name](job.train["clean"].tolist(), recipe) for name in recipe.features]
    features = build_feature_matrix(extractors, drawn["clean"].tolist())
    val_features = build_feature_matrix(extractors, job.val["clean"].tolist())
    best_accuracy, best_estimator, best_point = -1.0, None, {}
    for point in _sample_grid_points(recipe):
        try:
            estimator = create_estimator(recipe.algorithm, recipe.seed, recipe.estimator | point)
            estimator.fit(features, job.encode_targets(drawn))
        except ValueError as error:
            raise InputError(f"{recipe.algorithm} could not be fitted: {error}") from error
        predicted = np.take(job.classes, estimator.predict(val_features))
        accuracy = float(np.mean(predicted == job.val["family"]))
        job.log(f"{recipe.algorithm} with {point or 'defaults'}: accuracy {accuracy:.3f} on val")
        if accuracy > best_accuracy:
            best_accuracy, best_estimator, best_point = accuracy, estimator, point

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # skl2onnx reads deprecated attributes
        graph = export_onnx(best_estimator, features.shape[1])
    (job.directory / GRAPH_FILENAME).write_bytes(graph)
    for name, extractor in zip(recipe.features, extractors, strict=True):
        arrays = extractor.to_arrays()
        np.savez_compressed(job.directory / f"{name}.npz", allow_pickle=False, **arrays)
    return {"features": recipe.features, "chosen": best_point}


def _sample_grid_points(recipe: Recipe) -> list[dict[str, Any]]:
    try:
        grid = ParameterGrid(recipe.grid)
    except (TypeError, ValueError) as error:
        raise InputError(f"The recipe's grid cannot be used: {error}") from error
    order = np.random.default_rng(recipe.seed).permutation(len(grid))
    return [grid[int(index)] for index in order[: recipe.grid_points]]
