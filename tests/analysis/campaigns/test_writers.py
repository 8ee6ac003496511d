import pytest
from campaign_posts import PostFactory, make_findings

from detector.common.exceptions import InputError


@pytest.fixture(scope="module")
def findings():
    factory = PostFactory()
    styles = {"twin1": "~ Frens!!! 🚀", "twin2": "~ Frens!!! 🚀", "formal": "; Indeed, Sir."}
    styles |= {f"user{number}": "lol" for number in range(20)}
    posts = [
        (name, 0, factory.make_text(style)) for name, style in styles.items() for _ in range(6)
    ]
    messages = [factory.make_text("Buy NOW?!") for _ in range(6)]
    posts += [(name, 1, message) for name in ("paster1", "paster2") for message in messages]
    return make_findings(posts)


@pytest.mark.parametrize(
    ("second", "expected"), [("twin2", "same"), ("formal", "cannot tell"), ("user0", "cannot tell")]
)
def test_only_a_distinctive_shared_style_is_the_same_writer(findings, second, expected):
    comparison = findings.compare_writers(["twin1"], [second])
    assert (comparison.answer, comparison.reference_count) == (expected, 22)


def test_style_that_everybody_has_is_no_evidence(findings):
    assert findings.compare_writers(["user0"], ["user1"]).answer == "cannot tell"


def test_shared_messages_are_not_style(findings):
    comparison = findings.compare_writers(["paster1"], ["paster2"])
    assert (comparison.answer, comparison.similarity) == ("cannot tell", None)


def test_too_few_other_accounts(findings):
    comparison = findings.compare_writers(["twin1"], [f"user{number}" for number in range(10)])
    assert comparison.reason.endswith("and there are 13")


@pytest.mark.parametrize(("second", "message"), [("nobody", "None of"), ("twin1", "both sides")])
def test_invalid_authors(findings, second, message):
    with pytest.raises(InputError, match=message):
        findings.compare_writers(["twin1"], [second])
