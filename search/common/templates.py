"""Jinja templates that escape every value."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from search.common.terminal import printable
from search.common.wording import counted


def templates_in(package: str, folder: str = ".") -> Environment:
    templates = Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(counted=counted, printable=printable)
    return templates
