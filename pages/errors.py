import streamlit as st

from detector.ui import layout
from detector.ui.panels import errors, labelling, thresholds

st.title("Errors")
context = errors.require_labelled_case()
errors.render_summary(context)
panels = {
    "Mistakes": errors.render_misclassified,
    "Where it fails": errors.render_slices,
    "Threshold": thresholds.render_threshold_explorer,
    "Curves and classes": errors.render_curves,
    "Label": labelling.render_bulk_labelling,
}
layout.render_tabs("errors", panels, context)
