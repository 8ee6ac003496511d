"""The layout of a ring's graph, which the Campaigns page and the report both draw."""

import math
from collections import Counter
from dataclasses import dataclass

from detector.analysis.campaigns.rings import Edge, Ring
from detector.reporting.formatting import replace_bidi_controls

MAX_NODE_COUNT = 24
_MAX_LABEL_LENGTH = 18
_MAX_EDGE_WIDTH = 3.0


@dataclass(frozen=True)
class Node:
    """An account at (`x`, `y`) on the unit circle; `y` points up."""

    author: str
    label: str
    x: float
    y: float


@dataclass(frozen=True)
class RingGraph:
    """The `nodes` by author, and the `edges` between them with their line widths in pixels."""

    nodes: dict[str, Node]
    edges: list[tuple[Edge, float]]


def build_ring_graph(ring: Ring) -> RingGraph:
    """Arrange the accounts of `ring` on a circle, with the first poster at the top.

    A ring of more than `MAX_NODE_COUNT` accounts keeps those with the most shared events.
    """
    event_counts: Counter[str] = Counter()
    for edge in ring.edges:
        event_counts.update(dict.fromkeys((edge.source, edge.target), edge.event_count))
    others = [author for author in ring.accounts if author != ring.first_poster]
    others = sorted(others, key=lambda author: -event_counts[author])[: MAX_NODE_COUNT - 1]
    authors = [ring.first_poster, *sorted(others)]
    nodes = {}
    for index, author in enumerate(authors):
        angle = math.tau * index / len(authors)
        nodes[author] = Node(author, _shorten_handle(author), math.sin(angle), math.cos(angle))
    edges = [edge for edge in ring.edges if edge.source in nodes and edge.target in nodes]
    max_count = max([_MAX_EDGE_WIDTH, *(edge.event_count for edge in edges)])
    return RingGraph(
        nodes, [(edge, max(_MAX_EDGE_WIDTH * edge.event_count / max_count, 0.6)) for edge in edges]
    )


def _shorten_handle(handle: str) -> str:
    label = replace_bidi_controls(handle)
    # Puppets often differ only in a suffix, so the middle is dropped.
    return label if len(label) <= _MAX_LABEL_LENGTH else f"{label[:10]}…{label[-7:]}"
