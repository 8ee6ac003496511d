"""The libraries that only researchers install."""

from importlib.util import find_spec

from detector.common.exceptions import FintweetError


def require_research_extra(*modules: str) -> None:
    """Raise an error that names the install command if any of `modules` is missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise FintweetError(
            f"This needs {', '.join(missing)}. Run `pip install 'fintweet-detector[research]'`, "
            "or `pip install -e '.[research]'` in a checkout."
        )
