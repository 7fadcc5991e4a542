"""A model's inputs from wherever the user has them: typed text, a regression table or an RBesT mixture."""

from collections.abc import Iterable

from ..numeric.given import Given
from ..objects.estimate import Estimate
from ..spec.forms import STUDY
from .rbest import rbest_components
from .storage import PathLike


def study_inputs(studies: Iterable[Estimate]) -> dict[str, Given]:
    return {name: x for j, study in enumerate(studies, 1) for name, x in study.as_inputs(STUDY, f"_{j}").items()}


def mixture_inputs(path: PathLike) -> dict[str, Given]:
    return {
        f"prior_{part}_{j}": value
        for j, component in enumerate(rbest_components(path), 1)
        for part, value in zip(("weight", "mean", "sd"), component, strict=True)
    }
