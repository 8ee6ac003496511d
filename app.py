"""The entry point of `fintweet app` and `streamlit run app.py`."""

import streamlit as st

from detector.ui import server


def render_app() -> None:
    """Run the page that the address names."""
    from detector.ui import layout  # slow, so the server starts without it

    layout.render_app()


if __name__ == "__main__":  # AppTest executes this file as a page script
    render_app()
else:  # `streamlit run` finds this assignment and imports it
    app = st.App(render_app, middleware=server.MIDDLEWARE, lifespan=server.run_lifespan)
    server.validate_configuration()
