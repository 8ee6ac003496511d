import streamlit as st

from detector.reporting import formatting
from detector.ui import layout, models
from detector.ui.panels import adaptation, model, recalibration

detector = models.get_selected_detector()
st.title(f"Model: {formatting.escape_markdown(detector.info.name)}")
panels = {
    "Performance": model.render_performance,
    "Adapt": adaptation.render_adaptation,
    "Recalibrate": recalibration.render_recalibration,
    "Card": model.render_card,
    "Benchmark": model.render_benchmark,
}
layout.render_tabs("model", panels, detector)
