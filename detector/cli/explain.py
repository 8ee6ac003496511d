"""`explain`."""

import re
from typing import Annotated, Any

from typer import Argument, Typer
from typer.core import TyperCommand

from detector.cli import options, startup
from detector.cli.options import make_option

app = Typer()


class _TextCommand(TyperCommand):
    """Parses a post that starts with a dash, such as '-5% today', as TEXT and not as options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        posts = [argument for argument in args if re.match(r"-[^=\s]*\s", argument)]
        if posts and "--" not in args:
            args = [*(argument for argument in args if argument not in posts), "--", *posts]
        return super().parse_args(ctx, args)


@app.command("explain", cls=_TextCommand)
def run_explain(
    text: Annotated[
        str, Argument(metavar="TEXT", description="One post; in a shell, use single quotes.")
    ],
    toward: Annotated[str, make_option("CLASS", "ai, human or another class.")] = "ai",
    model: options.Model = "deberta",
    calibration: options.Calibration = None,
    device: options.Device = None,
) -> None:
    """Show which words decided a verdict."""
    with startup.pause_garbage_collection():  # the first explanation imports PyTorch
        load_detector = startup.preload_detector(model, device, calibration)
        from detector.reporting import explanations, formatting

        explanation = load_detector().explain(text, toward)
    result, words = explanation.result, explanation.words
    print(f"{formatting.format_verdict(result)}: p_ai {result['p_ai']:.3f}, by {result['model']}")
    print(f"\nattribution  word (positive pushes toward {explanation.toward})")
    for word, attribution in zip(words["word"], words["attribution"], strict=True):
        print(f"{attribution:+11.3f}  {word}")
    print(f"\n{explanations.describe_attributions(explanation)}")
    print(explanations.describe_check(explanation))
