import pandas as pd

from detector.research.benchmarks.robustness import measure_edit_effects
from tests.fakes import make_fake_detector

CAUGHT = "We delve into the market today and find more to buy"
MISSED = "We look into the market today and find more to buy"
HUMAN = "sold all of my shares and went out for lunch"


def test_rates_are_over_the_posts_caught_before_the_edit():
    detector = make_fake_detector()
    posts = pd.DataFrame({"text": [CAUGHT, MISSED, HUMAN], "label": ["ai", "ai", "human"]})
    effects = measure_edit_effects(detector, detector.score(posts))

    assert effects["none"]["ai_caught"]["value"] == 0.5
    assert effects["none"]["marked"]["value"] == 0
    assert effects["an appended human post"]["still_caught"]["posts"] == 1
    for name in [
        "blank characters inside words", "U+2800 for spaces", "U+3164 for spaces", "U+1D0F for o",
        "look-alike letters", "small capitals", "bold letters", "@ before each word",
        "90 appended Chinese characters", "an appended Spanish sentence",
        "a prepended Spanish sentence",
    ]:  # fmt: skip
        rates = [effects[name][key]["value"] for key in ("changed", "still_caught", "marked")]
        assert rates == [0, 1, 1], name
