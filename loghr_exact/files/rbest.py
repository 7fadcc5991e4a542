"""RBesT's JSON for normal mixtures. The rows of `comp` are weight, mean and sd."""

import json

from ..errors import InputError, within
from ..numeric.given import Given, exact
from ..objects.distribution import Distribution
from ..objects.priors import Mixture, Normal
from ..spec import domains
from .storage import PathLike, decode, read_bytes, write_whole


def rbest_components(path: PathLike) -> list[tuple[str, str, str]]:
    """Weight, mean and sd of each component, with their digits as written."""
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
    return components


def read_rbest(path: PathLike) -> Mixture:
    components = rbest_components(path)
    with within(str(path)):
        return Mixture((weight, Normal(mean, sd=sd)) for weight, mean, sd in components)


def write_rbest(distribution: Distribution, path: PathLike, *, unit_sd: Given = 2) -> None:
    """Write a finite mixture for `read_mix_json`, with every digit of a double. `unit_sd` is RBesT's `sigma`."""
    components = distribution.components
    if distribution._searched:
        raise InputError("RBesT holds finite mixtures only, and this prior is a continuous one")
    meta = {
        "dim": [3, len(components)],
        "dimnames": [["w", "m", "s"], [f"comp{j + 1}" for j in range(len(components))]],
        "link": ["identity"],
        "sigma": [float(domains.POSITIVE.read("unit_sd", unit_sd))],
        "class": ["normMix", "mix"],
        "likelihood": ["normal"],
    }
    rows = [distribution.weights(), [part.mean() for part in components], [part.std() for part in components]]
    write_whole(path, json.dumps({"meta": meta, "comp": rows}) + "\n")
