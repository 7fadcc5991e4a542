"""RBesT's JSON for normal mixtures. The rows of `comp` are weight, mean and sd."""

import json
from typing import NamedTuple

from ..engine import parts
from ..engine.approximation import is_finite
from ..errors import InputError, within
from ..numeric.given import Given, exact
from ..numeric.settle import at_first_precision
from ..objects.distribution import Distribution
from ..objects.priors import Mixture, Normal
from ..spec import domains
from .storage import PathLike, decode, read_bytes, write_whole


class RbestFile(NamedTuple):
    """The numbers have their digits as written."""

    components: list[tuple[str, str, str]]
    """Weight, mean and sd."""
    sigma: str | None


def rbest_file(path: PathLike) -> RbestFile:
    text = decode(read_bytes(path))
    try:
        content = json.loads(text, parse_float=str, parse_int=str)
        meta, (weights, means, sds) = content["meta"], content["comp"]
        kinds, link = meta["class"], meta.get("link", ["identity"])
        components = list(zip(weights, means, sds, strict=True))
        if not all(isinstance(row, list) for row in (weights, means, sds, kinds)):
            raise TypeError
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = (
            error if isinstance(error, json.JSONDecodeError) else "it needs meta.class, and three equal rows in comp"
        )
        raise InputError(f"{path}: not a mixture from RBesT's write_mix_json: {cause}") from None
    if "normMix" not in kinds or link not in (["identity"], "identity"):
        raise InputError(
            f"{path}: class {kinds} with link {link}; only a normMix with the identity link is a prior on θ"
        )
    for j, (_, _, sd) in enumerate(components, 1):
        if exact(f"{path}: the sd of component {j}", sd) == 0:
            raise InputError(f"{path}: component {j} has sd 0. write_mix_json keeps 4 decimals; give it digits = 15")
    sigma = meta.get("sigma")
    if isinstance(sigma, list) and len(sigma) == 1:
        (sigma,) = sigma
    if sigma in (None, {}, [], "NA"):  # How R writes a mixture that has none.
        return RbestFile(components, None)
    domains.POSITIVE.read(f"{path}: sigma", str(sigma))
    return RbestFile(components, sigma)


def read_rbest(path: PathLike) -> Mixture:
    """The mixture in a file of `write_mix_json`. Its `sigma` becomes the default `unit_sd`."""
    components, sigma = rbest_file(path)
    with within(str(path)):
        mixture = Mixture((weight, Normal(mean, sd=sd)) for weight, mean, sd in components)
    return mixture if sigma is None else mixture._with_unit_sd(sigma)


def normal_rows(distribution: Distribution) -> list[tuple[float, float, float]]:
    """The weight, mean and sd of each normal of a finite mixture."""
    built = at_first_precision(distribution._build)
    if not built.is_proper:
        parts.improper()
    if not is_finite(built):
        raise InputError(
            "RBesT holds finite mixtures only, and this prior is a continuous one. "
            "Write the mixture of `mixture, error = prior.approximate()`, or use `loghr-exact export`"
        )
    return [
        (weight, component.mean(), component.std())
        for weight, component, part in zip(distribution.weights(), distribution.components, built.parts, strict=True)
        if type(part) is parts.Normal  # Any other has no weight.
    ]


def rbest_json(distribution: Distribution, unit_sd: Given | None, note: str | None = None) -> str:
    """RBesT passes over the note."""
    components = normal_rows(distribution)
    # R would read two lists of three names as a matrix, which RBesT refuses. So three components go unnamed.
    names = None if len(components) == 3 else [f"comp{j + 1}" for j in range(len(components))]
    meta = {
        "dim": [3, len(components)],
        "dimnames": [["w", "m", "s"], names],
        "link": ["identity"],
        "sigma": [float(distribution._unit_sd(unit_sd))],
        "class": ["normMix", "mix"],
        "likelihood": ["normal"],
    }
    content = {"meta": meta, "comp": list(zip(*components, strict=True))}
    return json.dumps(content | ({"note": note} if note else {})) + "\n"


def write_rbest(distribution: Distribution, path: PathLike, *, unit_sd: Given | None = None) -> None:
    """Write a finite mixture for `read_mix_json`, with every digit of a double. `approximate` makes one of any prior.

    `unit_sd` is RBesT's `sigma`: by default that of the file which the mixture came from, or else 2.
    """
    write_whole(path, rbest_json(distribution, unit_sd))
