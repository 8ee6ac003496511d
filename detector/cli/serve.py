"""`app` and `setup`."""

import os
from typing import Annotated

from typer import Option, Typer

from detector.cli import options
from detector.cli.console import print_note
from detector.cli.options import make_option
from detector.common.exceptions import FintweetError

app = Typer()


@app.command("app")
def run_app(
    port: Annotated[int | None, make_option("N", "Default: 8501, or the next free one.")] = None,
    host: Annotated[
        str, make_option("ADDRESS", "The address to listen on; any but loopback needs sign-in.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", description="Open no browser.")] = False,
    device: options.Device = None,
) -> None:
    """Open the app in your browser."""
    from detector.ui.server import serve_app

    if device:
        from detector.models.transformer.devices import select_device

        os.environ["FINTWEET_DEVICE"] = select_device(device)
    serve_app(host, port, browser=not no_browser)


@app.command("setup")
def run_setup(
    word2vec: Annotated[
        bool, Option("--word2vec", description="Instead, compile gensim, to train Word2Vec models.")
    ] = False,
) -> None:
    """Download the default model's base, the tagger and the tour's human sample.

    Afterwards nothing needs the network. Existing files are kept.
    """
    if word2vec:
        from detector.training.classical.gensim_install import install_gensim

        print_note("Installing gensim. The first time, this takes a few minutes.")
        install_gensim()
        print_note("gensim is ready.")
        return

    from detector.analysis.linguistics.tagger import install_tagger
    from detector.ingest.sample import CREDIT, fetch_sample
    from detector.models.registry import load_engines
    from detector.scoring.detector import Detector

    errors: list[str] = []
    detector = Detector.load(on_note=errors.append)
    load_engines(detector.classifier)
    print_note(f"The {detector.info.name} model is ready on {detector.classifier.device}.")
    try:
        install_tagger()
        print_note("The part-of-speech tagger is ready.")
    except FintweetError as error:
        errors.append(str(error))
    try:
        fetch_sample()
        print_note(f"The tour's human sample is ready. {CREDIT}")
    except FintweetError as error:  # only the tour uses it, and says what it lacks
        print_note(f"{error} Without this sample, the tour has no human posts.")
    if errors:
        raise FintweetError(" ".join(errors))
