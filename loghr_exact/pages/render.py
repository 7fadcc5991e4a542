"""Fill the templates. Everything is escaped, and a page loads nothing from outside itself."""

import itertools
import math
import platform
from collections.abc import Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from .. import __version__
from ..audit.run import KERNELS_FILE
from ..errors import printable
from ..evaluation.exact import read_input
from ..files.storage import checksum
from ..numeric.given import spell
from ..spec.inputs import INPUTS
from ..spec.models import MODELS

if TYPE_CHECKING:
    from ..files.analysis_file import Plan
    from .prior_results import Finding

_MOST_CALLS = 80


def _number(value: float | None, digits: int = 4) -> str:
    if value is None:
        return "none"
    return f"{value:#.{digits}g}".rstrip(".").replace("-", "−") if math.isfinite(value) else "∞"


def _probability(value: float) -> str:
    """Never 1.000 for what is less than 1."""
    return _number(value) if value < 0.999 else f"{value:.6f}" if value < 0.9999995 else "> 0.999999"


def _render(template: str, **content: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"number": _number, "probability": _probability, "spell": spell}
    versions = {"loghr-exact": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("python-flint", "numpy", "scipy")}
    return environment.get_template(template).render(
        versions=versions, kernels_checksum=checksum(KERNELS_FILE.read_bytes()), **content
    )


def analysis_page(plan: "Plan", findings: Sequence["Finding"]) -> str:
    # These load matplotlib, which the validation page does without.
    from ..objects import drawing
    from . import figures

    numbers = itertools.count(1)
    defaults = {name: declared.default for name, declared in INPUTS.items() if declared.default}
    return _render(
        "analysis.html",
        plan=plan,
        designs=findings,
        findings=[finding for finding in findings if not finding.repeats_reference],
        priors=[finding for finding in findings if not finding.is_reference],
        settings={name: float(read_input(name, value)) for name, value in (defaults | plan.settings).items()},
        models=MODELS,
        most_calls=_MOST_CALLS,
        figures=figures,
        svg=lambda figure: Markup(drawing.svg(figure, f"figure{next(numbers)}")),
    )
