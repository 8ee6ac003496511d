import json

import pandas as pd
import pytest

from detector.research.benchmarks import speed


def test_speed_benchmark_times_the_wild_split(fintweet, labelled_file, tmp_path, monkeypatch):
    corpus = tmp_path / "posts.csv"
    pd.read_csv(labelled_file).replace({"split": {"shift": "wild"}}).to_csv(corpus, index=False)
    tiny = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    monkeypatch.setattr(speed, "_REFERENCE_CONFIG", speed._REFERENCE_CONFIG | tiny)
    monkeypatch.setattr(speed, "SHIPPED_MODELS", ["baseline"])
    monkeypatch.setattr(speed, "_RUN_COUNT", 1)
    monkeypatch.setattr(speed, "find_tagger", lambda: None)

    status, stdout, _ = fintweet("benchmark", "speed", "--data", corpus, "--device", "cpu")
    results = json.loads(stdout)
    baseline = results["baseline"]
    assert (status, results["posts"]) == (0, 48)
    assert baseline["times_the_reference"] == pytest.approx(
        baseline["bulk_posts_per_second"] / results["reference_posts_per_second"], abs=1e-4
    )
    assert baseline["five_posts_command_seconds"] > 0
    assert set(baseline["one_post"]["baseline"]) == {"score_seconds", "explain_seconds"}
