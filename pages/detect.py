import streamlit as st

from detector.reporting import formatting
from detector.ui import state
from detector.ui.panels import additions, intake, results, welcome

if context := state.get_current_case():
    # A new key closes a popover once its posts are in the case.
    key = f"{context.case.id}-{len(context.batch)}"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="case-header"):
        st.title(formatting.escape_markdown(context.name), anchor=False)
        with st.popover("Add posts", icon=":material/upload:", key=f"add-{key}"):
            additions.render_add_posts(context)
        with st.popover("New case", icon=":material/add:", key=f"new-{key}"):
            intake.render_intake()
    with st.container(gap="xsmall"):
        additions.render_changes(context)
        results.render_summary(context)
        share_slot = st.container(key="ai-share")
    results.render_results(context)
    with share_slot:  # last, because it compares every post with the others
        results.render_ai_share(context)
else:
    welcome.render_welcome()
