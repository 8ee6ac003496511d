"""An analyst's corrections and notes, applied to a batch's posts."""

import pandas as pd

from detector.cases.annotations import Annotations


def apply_reviews(posts: pd.DataFrame, reviews: pd.DataFrame) -> pd.DataFrame:
    """Return `posts` with the labels of `reviews`, and the columns `note` and `corrected`."""
    reviews = reviews.reindex(posts.index)
    label = reviews["label"].fillna(posts["label"])
    is_corrected = reviews["label"].notna() & (label != posts["label"])
    # The file's family no longer applies to a corrected post.
    true_class = posts["true_class"].mask(is_corrected).mask(label == "human", "human")
    return posts.assign(
        label=label, true_class=true_class, note=reviews["note"].fillna(""), corrected=is_corrected
    )


def build_training_data(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the labelled rows of the reviewed `posts`, as `fintweet train` reads them."""
    labelled = posts[posts["label"].notna()]
    family = labelled["true_class"].fillna(labelled["label"])
    labelled = labelled.assign(family=family, group=labelled["author"])
    return labelled[["id", "text", "label", "family", "group", "corrected", "note"]]


def build_annotation_table(posts: pd.DataFrame, annotations: Annotations) -> pd.DataFrame:
    """Return a row, labelled `kind:target`, for everything with a note, a correction or a pin.

    `posts` are reviewed posts. Entries of `annotations` on other posts or authors are left out.
    """
    authors = set(posts["author"].unique().tolist())
    subjects = [
        (kind, handle)
        for kind, handle in dict.fromkeys([*annotations.notes, *annotations.pins])
        if kind in ("account", "ring") and handle in authors
    ]
    rows = {
        ":".join(subject): {
            "kind": subject[0],
            "author": subject[1],
            "pinned": subject in annotations.pins,
            "note": annotations.notes.get(subject, ""),
        }
        for subject in subjects
    }
    is_pinned = posts.index.isin([int(row) for row in annotations.get_pins("post")])
    posts = posts.assign(kind="post", pinned=is_pinned, label=posts["label"][posts["corrected"]])
    posts = posts[posts["pinned"] | posts["corrected"] | (posts["note"] != "")]
    columns = ["kind", "author", "time", "id", "text", "label", "pinned", "note"]
    post_rows = posts[columns].rename(index="post:{}".format)
    return pd.concat([pd.DataFrame.from_dict(rows, "index"), post_rows])[columns]
