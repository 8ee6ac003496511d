"""Same writer?: one account or its ring against another, by style."""

import streamlit as st

from detector.analysis.campaigns.findings import Findings
from detector.analysis.campaigns.profiles import AccountProfile
from detector.analysis.campaigns.writers import MIN_WRITER_POSTS
from detector.reporting import formatting
from detector.ui import controls, text
from detector.ui.panels.campaigns import render_method
from detector.ui.state import CaseContext

_SIDES = ("This account", "Its ring")
_MAX_ACCOUNT_OPTIONS = 2000


def render_writer_comparison(context: CaseContext, profile: AccountProfile) -> None:
    """Compare the style of `profile`, or of its ring, with another account or ring of `context`."""
    authors: tuple[str, ...] = (profile.author,)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if profile.ring:
            side = controls.bind_to_address(
                st.segmented_control, "side", "Compare", _SIDES[0], options=_SIDES, required=True
            )
            authors = authors if side == _SIDES[0] else profile.ring.accounts
        candidates = _list_candidates(context.findings, authors)
        other = controls.bind_to_address(
            st.selectbox,
            "other",
            "With",
            None,
            options=list(candidates),
            format_func=lambda option: formatting.replace_bidi_controls(candidates[option][0]),
            placeholder=f"A ring, or an account with {MIN_WRITER_POSTS} distinct posts",
            width=380,
        )
    if other is None:
        return
    other_authors = candidates[other][1]
    with st.spinner("Comparing styles…"):
        comparison = context.get_or_compute(
            ("writers", context.revision, authors, other_authors),
            lambda: context.findings.compare_writers(authors, other_authors),
        )
    answer = "Probably the same writer" if comparison.answer == "same" else "Cannot tell"
    st.html(f'<div class="ft-verdict">{answer}: {formatting.escape_html(comparison.reason)}</div>')
    text.render_caption(
        "The same writer can be one person, or one model with one prompt. Different styles do not "
        "show that there are two writers."
    )
    if comparison.similarity is not None:
        render_method(
            f"Their character sequences have a cosine similarity of {comparison.similarity:.2f}, "
            f"against {comparison.reference_similarity:.2f} for the third-nearest of "
            f"{comparison.reference_count:,} other accounts. Reposts, copies and messages that "
            "both posted are left out."
        )


def _list_candidates(
    findings: Findings, authors: tuple[str, ...]
) -> dict[str, tuple[str, tuple[str, ...]]]:
    """Return the label and members of each ring and account that `authors` can be compared with."""
    candidates = {
        f"ring:{ring.first_poster}": (f"Ring {ring.number} ({ring.first_poster})", ring.accounts)
        for ring in findings.rings
        if set(authors).isdisjoint(ring.accounts)
    }
    accounts = findings.accounts
    is_eligible = (accounts["distinct_count"] >= MIN_WRITER_POSTS) & ~accounts["author"].isin(
        authors
    )
    handles = sorted(accounts["author"][is_eligible].head(_MAX_ACCOUNT_OPTIONS))
    return candidates | {f"account:{handle}": (handle, (handle,)) for handle in handles}
