"""The tour's banner, which says what to look at on each page while `tour` is in the address."""

from dataclasses import dataclass, field

import streamlit as st

from detector.ui import address, text


@dataclass(frozen=True)
class _Step:
    page: str
    instruction: str
    parameters: dict[str, str] = field(default_factory=dict)


_STEPS = (
    _Step("detect", "Click a post to see its verdict and the words that decided it."),
    _Step("campaigns", "One post proves little. Rings and bursts show who acted together."),
    _Step(
        "account",
        "One account's whole story. Add a note, and pin the account to the report.",
        {"account": "example_puppet_1"},
    ),
    _Step("errors", "These posts have true labels, so you can see where the model is wrong."),
    _Step("report", "Add a conclusion, and download the evidence as one file."),
)


def render_tour_banner(page: str) -> None:
    """Show the step of the tour that belongs to `page`, and a link to the next one."""
    if not address.get_value("tour"):
        return
    index = next((index for index, step in enumerate(_STEPS) if step.page == page), None)
    with st.container(horizontal=True, vertical_alignment="center", key="tour-banner"):
        if index is None:
            text.render_line("This page is not part of the tour.")
            address.render_link("detect", "Back to the tour")
        else:
            text.render_line(f"Tour, {index + 1} of {len(_STEPS)}: {_STEPS[index].instruction}")
            for step in _STEPS[index + 1 : index + 2]:
                label, icon = f"Next: {step.page.capitalize()}", ":material/arrow_forward:"
                address.render_link(step.page, label, icon, **step.parameters)
        if st.button("End tour", type="tertiary"):
            address.update(tour=None)
            st.rerun()
