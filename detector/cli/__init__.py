"""The `fintweet` command. Each module holds a group of subcommands in its own `app`."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from detector.common.exceptions import FintweetError

_COMMAND_MODULES = (
    "serve", "score", "explain", "analyse", "recalibrate", "adapt", "data", "train", "benchmark",
    "generate", "pairs",
)  # fmt: skip
_GROUP_MODULES = ("data", "benchmark")


def build_app(command_name: str = "") -> typer.Typer:
    """Return the app with every command, or with `command_name` alone if a module has its name.

    Typer builds a validator for each option of each command, which slows the start.
    """
    # Plain help: importing Rich would more than double the start-up time.
    app = typer.Typer(
        callback=_accept_global_options,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [command_name] if command_name in _COMMAND_MODULES else _COMMAND_MODULES:
        commands = import_module(f"detector.cli.{name}").app
        app.add_typer(commands, name=name if name in _GROUP_MODULES else None)
    return app


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print("fintweet", version("fintweet-detector"))
        raise typer.Exit


def _accept_global_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, description="Show the version."
        ),
    ] = False,
) -> None:
    """Tell whether finance and crypto posts were written by people or by language models.

    Start with `fintweet app` or `fintweet score FILE`.
    """


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` (default: the process's) and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stdout on Windows is cp1252, which cannot encode emoji.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Pydantic would scan every installed package, and OpenBLAS's idle threads would spin.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = typer.main.get_command(build_app(*arguments[:1]))
    # Not `app()`, which silences an interrupt and exits with 1 on a closed pipe.
    try:
        with command.make_context("fintweet", arguments) as context:
            command.invoke(context)
        sys.stdout.flush()
    except typer.Exit as exit_request:
        return exit_request.exit_code
    except typer.TyperException as error:
        print(f"fintweet: {error.format_message()} See --help.", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:  # such as `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (FintweetError, OSError) as error:
        print(f"fintweet: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("fintweet: interrupted", file=sys.stderr)
        return 130
    return 0
