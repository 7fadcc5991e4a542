"""A model's inputs from wherever the user has them: typed text, a regression table or an RBesT mixture."""

from collections.abc import Iterable

from ..numeric.given import Given, exact
from ..objects.estimate import Estimate
from ..spec.forms import STUDY
from .rbest import rbest_file
from .storage import PathLike


def study_inputs(studies: Iterable[Estimate]) -> dict[str, Given]:
    return {name: x for j, study in enumerate(studies, 1) for name, x in study.as_inputs(STUDY, f"_{j}").items()}


def mixture_inputs(path: PathLike, flip: bool = False) -> dict[str, Given]:
    """The components, and the file's `sigma` as `unit_sd`. A `unit_sd` that the user gives must replace it.

    `flip` says that the file has control over treatment.
    """
    components, sigma = rbest_file(path)
    inputs: dict[str, Given] = {
        f"prior_{part}_{j}": value
        for j, component in enumerate(components, 1)
        for part, value in zip(("weight", "mean", "sd"), component, strict=True)
    }
    if flip:
        inputs |= {name: -exact(name, value) for name, value in inputs.items() if name.startswith("prior_mean")}
    return inputs if sigma is None else inputs | {"unit_sd": sigma}
