"""`train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from detector.cli import options
from detector.cli.console import print_note
from detector.cli.options import make_option, make_output_option
from detector.common.exceptions import InputError

app = Typer()


@app.command("train")
def run_train(
    file: Annotated[str | None, Argument(metavar="FILE", description="The same as --data.")] = None,
    data: options.Data = None,
    recipe_name: Annotated[
        str, make_option("NAME", "A TOML file or a built-in name; see --list.", "--recipe")
    ] = "own",
    list_recipes: Annotated[bool, Option("--list", description="List built-in recipes.")] = False,
    output_directory: Annotated[
        Path | None, make_output_option("DIR", "The model directory to write.")
    ] = None,
    name: Annotated[
        str | None,
        make_option("NAME", "Store the model in your data directory, where the app lists it."),
    ] = None,
    backbone: Annotated[str | None, make_option("NAME", "A hub name or a directory.")] = None,
    posts: Annotated[int | None, make_option("N", "Training posts drawn per epoch.")] = None,
    epochs: Annotated[int | None, make_option("N", "The number of epochs.")] = None,
    rate: Annotated[float | None, make_option("RATE", "The learning rate.")] = None,
    seed: Annotated[int | None, make_option("N", "The random seed.")] = None,
    device: options.Device = None,
) -> None:
    """Train a model on labelled posts.

    Writes a model directory with calibration and card. Run it again to resume after a kill.
    --backbone, --posts, --epochs, --rate and --seed override the recipe.
    """
    from detector.training.recipe import list_recipe_names, load_recipe

    if output_directory and name:
        raise BadParameter("use either --out or --name.")
    if list_recipes:
        for built_in in list_recipe_names():
            print(f"{built_in}: {load_recipe(built_in).description}")
        return

    from detector.models.manifest import get_user_model_path
    from detector.training.corpus import load_corpus, load_credits
    from detector.training.train import train_model

    if name:
        output_directory = get_user_model_path(name)
    if not output_directory:
        raise InputError("Say where the model goes, with --name NAME or -o DIR.")
    recipe = load_recipe(
        recipe_name, backbone=backbone, posts=posts, epochs=epochs, rate=rate, seed=seed
    )
    data = file or data
    corpus = load_corpus(data, recipe.split)
    directory = train_model(
        recipe, corpus, output_directory, device=device, credits=load_credits(data), log=print_note
    )
    print_note(f"Wrote {directory.path}")
