"""`benchmark`, with one module a subcommand."""

from typing import Any

from typer import Typer
from typer.core import TyperGroup

from detector.cli.benchmark import accuracy, adaptation, attributions, campaigns, papers, speed


class _BenchmarkGroup(TyperGroup):
    """Runs `papers` when no subcommand is named."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            args = ["papers", *args]
        return super().parse_args(ctx, args)


app = Typer(
    cls=_BenchmarkGroup,
    description="Run a benchmark. Without a name, runs `papers`.",
)
app.add_typer(accuracy.app)
app.add_typer(adaptation.app)
app.add_typer(attributions.app)
app.add_typer(campaigns.app)
app.add_typer(speed.app)
app.add_typer(papers.app)
