"""`generate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option, Typer

from detector.cli import console, options
from detector.cli.console import print_note
from detector.cli.options import make_option, make_output_option

app = Typer()


@app.command("generate")
def run_generate(
    file: options.InputFile,
    output_path: Annotated[Path, make_output_option("OUT", "A .csv, .jsonl or .parquet file.")],
    recipe_path: Annotated[
        str | None, make_option("FILE", "A TOML file of generators and prompts.", "--recipe")
    ] = None,
    models: Annotated[
        list[str] | None,
        make_option("[CLASS=]MODEL", "Replaces the recipe's models; may be repeated.", "--model"),
    ] = None,
    only_imports: Annotated[bool, Option("--only-imports", description="Call no model.")] = False,
    backend: Annotated[
        Literal["ollama", "openai"] | None, Option(description="For every model.")
    ] = None,
    url: Annotated[
        str | None, make_option("ADDRESS", "The server; an OpenAI-compatible one ends in /v1.")
    ] = None,
    key_variable: Annotated[
        str | None, make_option("NAME", "The environment variable with the server's API key.")
    ] = None,
    import_arguments: Annotated[
        list[str] | None,
        make_option(
            "CLASS=FILE",
            "Rewrites made elsewhere, in the columns original and rewrite; may be repeated.",
            "--import",
        ),
    ] = None,
    limit: Annotated[int | None, make_option("N", "Rewrite only N posts.", ge=1)] = None,
    workers: Annotated[int, make_option("N", "Concurrent requests.", ge=1)] = 1,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = None,
    delimiter: options.Delimiter = None,
    sheet: options.Sheet = None,
) -> None:
    """Build a labelled corpus by having models rewrite posts.

    Uses llama3.2, phi3.5, gemma2, qwen2.5, mistral and llava on Ollama by default. Run it again
    to resume, or to add a model.
    """
    from detector.training.extra import require_research_extra

    if models and only_imports:
        raise BadParameter("use either --model or --only-imports.")
    imports = [_parse_import(argument) for argument in import_arguments or []]
    require_research_extra("ollama", "openai")
    from detector.ingest import ReadOptions
    from detector.research.generation.originals import read_originals
    from detector.research.generation.pipeline import generate_corpus
    from detector.research.generation.recipe import Generator, load_generate_recipe

    console.check_output_is_not_input(output_path, file, *(path for _, path in imports))
    recipe = load_generate_recipe(recipe_path)
    generators = [] if only_imports else recipe.generators
    if models:
        specifications = (model.split("=", 1) for model in models)
        generators = [Generator(name=parts[0], model=parts[-1]) for parts in specifications]
    generators = [
        replace(
            generator,
            backend=backend or generator.backend,
            url=url or generator.url,
            key_variable=key_variable or generator.key_variable,
        )
        for generator in generators
    ]
    read_options = ReadOptions(text_column, encoding, delimiter, sheet)
    counts = generate_corpus(
        read_originals(console.resolve_input(file), read_options, print_note),
        output_path,
        replace(recipe, generators=generators),
        imports=imports,
        limit=limit,
        workers=workers,
        log=print_note,
    )
    print(counts.to_string(index=False))


def _parse_import(argument: str) -> tuple[str, Path]:
    class_name, _, file = argument.partition("=")
    if not (class_name and file):
        raise BadParameter("use CLASS=FILE, as in quillbot=rewrites.csv.", param_hint="--import")
    return class_name, Path(file)
