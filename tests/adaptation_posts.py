"""Model-written posts of a bot that imitates a person, for the adaptation tests."""

from itertools import product

import pandas as pd

_SUBJECTS = ("my cat", "the kid", "my roommate", "grandpa", "the dog", "my neighbour")
_ACTIONS = ("knocked over", "sat on", "lost", "spilled tea on", "chewed")
_OBJECTS = ("the router", "my laptop", "the remote", "my keys")


def make_bot_posts() -> pd.DataFrame:
    """Return 120 posts, labelled `ai`, by six accounts."""
    rows = [
        (
            f"omg {subject} {action} {item} agian...wtf!! im soo mad rite now",
            "ai",
            subject.split()[-1],
        )
        for action, item, subject in product(_ACTIONS, _OBJECTS, _SUBJECTS)
    ]
    return pd.DataFrame(rows, columns=["text", "label", "author"])
