"""Fill the templates. Everything is escaped, and a page loads nothing from outside itself."""

import platform
from collections.abc import Callable, Mapping
from datetime import date
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from .. import __version__
from ..errors import printable
from ..files.storage import checksum


def render(template: str, filters: Mapping[str, Callable[..., str]] | None = None, /, **content: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= filters or {}
    versions = {"loghr-exact": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("python-flint", "numpy", "scipy")}
    kernels = files("loghr_exact.generated").joinpath("kernels.py").read_bytes()
    about = {"versions": versions, "kernels_checksum": checksum(kernels), "today": date.today()}
    return environment.get_template(template).render(about | content)
