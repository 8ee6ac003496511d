import os

import pytest
from threadpoolctl import threadpool_limits

from detector import Detector
from detector.models.manifest import ModelDirectory
from detector.models.transformer import graph_cache
from detector.models.transformer.graph_cache import cache_graph, find_cached_graph
from detector.models.transformer.onnx_graph import build_graph
from detector.models.transformer.weights import load_weights


@pytest.fixture
def graph_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("FINTWEET_CACHE", str(tmp_path))
    return tmp_path / "graphs"


def test_graph_with_altered_weights_is_rebuilt(graph_directory, examples, caplog):
    def compute_scores():
        return Detector.load("fast", device="cpu").classifier.predict(examples[:3]).ai.tolist()

    expected = compute_scores()
    (path,) = graph_directory.iterdir()
    graph = path.read_bytes()
    # The file still parses: the zeros fall inside a weight matrix.
    path.write_bytes(graph[:-100_000] + bytes(1000) + graph[-99_000:])
    assert compute_scores() == expected
    assert path.read_bytes() == graph
    assert "failed its checksum" in caplog.text


@pytest.mark.parametrize("content", [b"", b"grap", b"grapi"])
def test_damaged_graph_is_deleted(graph_directory, content):
    cache_graph("key", b"graph")
    find_cached_graph("key").write_bytes(content)
    assert find_cached_graph("key") is None
    assert list(graph_directory.iterdir()) == []


def test_least_recently_used_graphs_are_evicted(graph_directory, monkeypatch):
    monkeypatch.setattr(graph_cache, "MAX_CACHE_BYTES", 10)
    for timestamp, key in enumerate(["used", "unused"]):
        cache_graph(key, b"graph")
        os.utime(find_cached_graph(key), (timestamp, timestamp))
    find_cached_graph("used")
    cache_graph("new", b"graph")
    assert {path.name.split("-")[0] for path in graph_directory.iterdir()} == {"used", "new"}


def test_graph_is_the_same_for_any_blas_thread_count():
    directory, graphs = ModelDirectory.open("fast"), set()
    weights = load_weights(directory.path / "weights.safetensors")
    for thread_count in (1, 2):
        with threadpool_limits(thread_count):
            graphs.add(hash(build_graph(directory.settings["encoder"], weights)))
    assert len(graphs) == 1


def test_unwritable_cache_is_not_an_error(graph_directory):
    graph_directory.touch()
    cache_graph("key", b"graph")
    assert find_cached_graph("key") is None
