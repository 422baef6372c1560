"""The package's extras: whether each is installed, and how to install it."""

from importlib.util import find_spec
from typing import Literal

from search.errors import TseError

Extra = Literal["browser", "cluster", "mcp", "semantic"]

_MODULES: dict[Extra, tuple[str, ...]] = {
    "browser": ("playwright",),
    "cluster": ("ray",),
    "mcp": ("mcp",),
    "semantic": ("onnxruntime", "tokenizers", "huggingface_hub"),
}


def missing_extra(extra: Extra) -> str:
    """The extra's name and the command that installs it; empty if it is installed. Nothing is imported."""
    if all(map(find_spec, _MODULES[extra])):
        return ""
    return f"the {extra} extra (name it with TSE's folder, wheel or URL, as in: pip install '.[{extra}]')"


def require_extra(extra: Extra, needed_by: str) -> None:
    if missing := missing_extra(extra):
        raise TseError(f"{needed_by} needs {missing}")
