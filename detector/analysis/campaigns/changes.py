"""What changed between two findings of one case, after posts were added."""

from dataclasses import dataclass

from detector.analysis.campaigns.bursts import Burst
from detector.analysis.campaigns.findings import Findings
from detector.analysis.campaigns.rings import Ring


@dataclass(frozen=True)
class VerdictChange:
    """An account whose pooled verdict differs."""

    author: str
    before: str
    after: str


@dataclass(frozen=True)
class RingGrowth:
    """A ring that continues an earlier one, and the members that the earlier one lacked."""

    ring: Ring
    added_accounts: tuple[str, ...]


@dataclass(frozen=True)
class Changes:
    """The differences between two findings. Rings and bursts are those of the later one."""

    added_post_count: int
    new_accounts: tuple[str, ...]
    changed_verdicts: tuple[VerdictChange, ...]
    new_rings: tuple[Ring, ...]
    grown_rings: tuple[RingGrowth, ...]
    new_bursts: tuple[Burst, ...]


def compare_findings(before: Findings, after: Findings) -> Changes:
    """Return what `after` has that `before` has not.

    A ring continues the earlier ring with which it shares the most accounts. A burst is new unless
    it overlaps an earlier one of the same cashtag and kind.
    """
    old_verdicts, verdicts = (
        dict(zip(findings.accounts["author"], findings.accounts["verdict"], strict=True))
        for findings in (before, after)
    )
    new_rings, grown_rings = [], []
    for ring in after.rings:
        added = min(
            (sorted({*ring.accounts} - {*earlier.accounts}) for earlier in before.rings),
            key=len,
            default=ring.accounts,
        )
        if len(added) == len(ring.accounts):
            new_rings.append(ring)
        elif added:
            grown_rings.append(RingGrowth(ring, tuple(added)))
    return Changes(
        added_post_count=len(after.feed) - len(before.feed),
        new_accounts=tuple(author for author in verdicts if author not in old_verdicts),
        changed_verdicts=tuple(
            VerdictChange(author, old_verdicts[author], verdict)
            for author, verdict in verdicts.items()
            if old_verdicts.get(author, verdict) != verdict
        ),
        new_rings=tuple(new_rings),
        grown_rings=tuple(grown_rings),
        new_bursts=tuple(
            burst
            for burst in after.bursts
            if not any(_is_same_burst(burst, earlier) for earlier in before.bursts)
        ),
    )


def _is_same_burst(first: Burst, second: Burst) -> bool:
    is_overlapping = first.start <= second.end and second.start <= first.end
    return is_overlapping and (first.cashtag, first.kind) == (second.cashtag, second.kind)
