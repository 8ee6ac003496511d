import json

import pandas as pd
import pytest
from fakes import AI, HUMAN, UNSURE, make_fake_detector

from detector.cli import main
from detector.common.exceptions import InputError
from detector.research.benchmarks.attribution_methods import METHODS
from detector.research.benchmarks.attributions import measure_attributions
from detector.scoring.attribution import ABLATION, AttributionMethod

POSTS = pd.DataFrame({"text": [AI, HUMAN, UNSURE, "gm"], "label": ["ai"] + ["human"] * 3})


@pytest.mark.parametrize("name", ["ablation", "shapley"])
def test_rates_count_scored_posts_and_an_unexplained_one_fails(name):
    metrics = measure_attributions(make_fake_detector(), POSTS, method=METHODS[name])["fake"]
    for rate in (metrics["sign_agrees"], metrics["faithful"], metrics["weakens_more"]):
        assert (rate["value"], rate["posts"]) == (pytest.approx(2 / 3), 3)


def test_reversed_attributions_fail_both_measures():
    method = AttributionMethod("reversed", lambda scorer: -ABLATION.compute(scorer))
    metrics = measure_attributions(make_fake_detector(), POSTS, method=method)["fake"]
    assert (metrics["sign_agrees"]["value"], metrics["faithful"]["value"]) == (0, 0)
    assert metrics["mean_convergence_error"] == 4


def test_gradients_need_a_transformer():
    with pytest.raises(InputError, match="transformer"):
        measure_attributions(make_fake_detector(), POSTS, method=METHODS["gradients-zero"])


def test_the_command_compares_methods(tmp_path, capsys):
    POSTS.assign(split="wild").to_csv(path := tmp_path / "posts.csv", index=False)
    arguments = [
        "benchmark",
        "attributions",
        "--model",
        "fast",
        "--data",
        str(path),
        "--posts",
        "2",
    ]
    assert main([*arguments, "--method", "ablation", "--method", "gradients-neutral"]) == 0
    metrics = json.loads(capsys.readouterr().out)
    assert metrics["ablation"]["fast"]["sign_agrees"]["posts"] == 2
    assert metrics["ablation"]["fast"]["mean_convergence_error"] < 1e-9
    assert 1e-9 < metrics["gradients-neutral"]["fast"]["mean_convergence_error"] < 1
    assert main([*arguments, "--method", "lime"]) == 2
    assert main([*arguments, "--split", "shift"]) == 1
