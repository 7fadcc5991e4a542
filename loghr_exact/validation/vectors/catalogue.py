"""Test vectors for every model, by tier and version. A released id keeps its inputs for good."""

from collections.abc import Callable, Collection
from functools import cache, partial
from typing import NamedTuple

from ...errors import InputError
from ...spec.inputs import split_index
from ...spec.layout import find_model
from ...spec.models import Model
from ...tables.reading import Cases
from . import close_calls, designs, judgements, other_forms, plans, typical, wide
from .drawing import OPTIONAL_COLUMNS as OPTIONAL_COLUMNS
from .drawing import USUAL_GROUPS, Entries, input_names, stripped, takes_judgements
from .drawing import Worded as Worded

VERSION = 3
_RELEASED = {
    1: "no-borrowing normal elicit-interval elicit-quantiles mixture commensurate commensurate-discrete "
    "commensurate-gamma commensurate-lognormal commensurate-halfnormal commensurate-halfcauchy power-fixed power-beta "
    "map map-halfcauchy",
    2: "map-halft map-lognormal map-uniform map-fixed",
}
"""The models that each earlier version added. All the vectors of any other model belong to the present one."""
_FIRST_VERSION = {model: version for version, models in _RELEASED.items() for model in models.split()}
TIERS = {
    "ordinary": ("ordinary",),
    "hard": ("hard",),
    "all": ("ordinary", "hard"),
    "forms": ("forms",),
    "all+forms": ("ordinary", "hard", "forms"),
    "designs": ("designs",),
    "hard-designs": ("hard-designs",),
    "all-designs": ("designs", "hard-designs"),
    "plans": ("plans",),
    "judgements": ("judgements",),
    "hard-judgements": ("hard-judgements",),
    "ordinary+judgements": ("ordinary", "judgements"),
    "all+judgements": ("ordinary", "hard", "judgements", "hard-judgements"),
    "everything": ("ordinary", "hard", "forms", "designs", "hard-designs", "plans", "judgements", "hard-judgements"),
}
"""What each choice runs. "all" keeps to one analysis and the usual form of each input, which every adapter reads."""
TIER_MEANINGS = {
    "ordinary": "inputs like those of real trials",
    "hard": "extreme inputs, such as strong conflict, tiny tail probabilities and weights of 0 and 1",
    "forms": "other forms of input, such as hazard ratios with limits, events and log-rank tests",
    "designs": "designs with interim looks, futility stops and design priors",
    "hard-designs": "extreme designs, such as 50 looks or boundaries that nearly meet",
    "plans": "designs with spending functions, observed events and other kinds of futility",
    "judgements": "three or more judgements, such as quartiles and roulette chips",
    "hard-judgements": "extreme judgements, such as 50 pairs, far tails or several local best fits",
}
_OPTIONAL_TIERS = "forms", "designs", "plans"


class Vector(NamedTuple):
    id: str
    tier: str
    purpose: str
    inputs: dict[str, float | str]
    """Doubles, and the words for `benefit` and `spending`. An input that the case does not have is left out."""


class _Group(NamedTuple):
    version: int
    tier: str
    entries: Callable[[Model], Entries]


# A new group of vectors is a function of the model, and a line at the end of this list.
_GROUPS = [
    _Group(1, "ordinary", typical.ordinary),
    _Group(1, "hard", typical.hard),
    _Group(2, "ordinary", wide.real_ranges),
    _Group(2, "hard", wide.many_groups),
    _Group(2, "hard", wide.extreme_designs),
    _Group(2, "hard", wide.edges),
    _Group(2, "hard", wide.lone_study),
    _Group(2, "forms", other_forms.other_forms),
    _Group(2, "forms", other_forms.tipping_criteria),
    _Group(2, "forms", other_forms.robust_flat),
    _Group(2, "designs", designs.ordinary),
    _Group(2, "hard-designs", designs.hard),
    *(_Group(3, tier, partial(close_calls.pairs, tier=tier)) for tier in close_calls.CALLS),
    _Group(3, "hard-designs", designs.just_before),
    _Group(3, "plans", plans.plans),
    *(_Group(3, tier, partial(wide.whole_discounts, tier=tier)) for tier in TIERS["all"]),
    _Group(3, "judgements", judgements.ordinary),
    _Group(3, "hard-judgements", judgements.hard),
]


def tiers_of(model: Model, choice: str = "everything") -> list[str]:
    """Those of a choice that the model has."""
    return [tier for tier in TIERS[choice] if takes_judgements(model) or not tier.endswith("judgements")]


@cache
def _entries(model: Model, group: _Group) -> list[tuple[str, str, Worded]]:
    return list(group.entries(model))


def vectors(model: str, tier: str = "ordinary", without: Collection[str] = (), version: int = VERSION) -> list[Vector]:
    """A model's vectors. `without` strips "robustification" or the "trial" from them, and says so in their ids.

    Each `version` has those of the versions before it, and then its own.
    """
    declared = find_model(model)
    if tier not in TIERS:
        raise InputError(f"tier = {tier}: must be one of {', '.join(TIERS)}")
    if not tiers_of(declared, tier):
        raise InputError(f"tier = {tier}: only the model elicit-quantiles has judgements")
    for part in set(without) - OPTIONAL_COLUMNS.keys():
        raise InputError(f"without = {part}: must be {' or '.join(OPTIONAL_COLUMNS)}")
    if version not in range(1, VERSION + 1):
        raise InputError(f"version = {version}: must be a whole number from 1 to {VERSION}")
    if version < (first := _FIRST_VERSION.get(model, VERSION)):
        raise InputError(f"version = {version}: the vectors of {model} begin with version {first}")
    return vectors_in(declared, TIERS[tier], without, version)


def vectors_in(model: Model, tiers: Collection[str], without: Collection[str], version: int) -> list[Vector]:
    """Only these tiers are built: the close calls of a continuous prior take seconds to find."""
    suffix = "".join(f".no-{part}" for part in sorted(set(without)))
    return [
        Vector(f"{model.name}.{group.tier}.{key}{suffix}", group.tier, purpose, stripped(inputs, without))
        for group in _GROUPS
        if group.tier in tiers and group.version <= version
        for key, purpose, inputs in _entries(model, group)
    ]


def version_of(model: str | Model, ids: Collection[str]) -> int:
    """The first version that has all of these vectors. Ids that name no vector are passed over."""
    declared = find_model(model) if isinstance(model, str) else model
    plain = set(ids)
    for part in sorted(OPTIONAL_COLUMNS, reverse=True):
        plain |= {name.removesuffix(f".no-{part}") for name in plain}
    tiers = {name.removeprefix(f"{declared.name}.").partition(".")[0] for name in plain}
    versions = (
        group.version
        for group in _GROUPS
        if group.tier in tiers  # Some groups take a second to build.
        and any(f"{declared.name}.{group.tier}.{key}" in plain for key, _, _ in _entries(declared, group))
    )
    return max([_FIRST_VERSION.get(declared.name, VERSION), *versions])


def as_cases(model: Model, chosen: list[Vector], without: Collection[str] = ()) -> Cases:
    """Each double is spelt so that it reads back exactly.

    The columns are those that the vectors use. The usual ones come first and are there even if empty, for an adapter
    reads them by name; so are all those of "forms", "designs" or "plans" beside any vector of its kind.
    """
    tiers = [tier for tier in _OPTIONAL_TIERS if any(vector.tier.endswith(tier) for vector in chosen)]
    beside = [vector for tier in tiers for vector in vectors(model.name, tier, without)]
    used = dict.fromkeys(name for vector in beside + chosen for name in vector.inputs)
    numbers = [index for template, index in map(split_index, used) if index and template in model.own_inputs]
    judged = [name for name in used if takes_judgements(model) and split_index(name)[0] in model.own_inputs]
    judged.sort(key=lambda name: (split_index(name)[1], name))
    names = list(dict.fromkeys([*judged, *input_names(model, max([USUAL_GROUPS, *numbers]), without), *used]))
    columns = {name: [str(v.inputs.get(name, "")) for v in chosen] for name in names}
    ids = [vector.id for vector in chosen]
    return Cases(len(chosen), {"id": ids, **columns}, names, locate=lambda row: f"{ids[row]}: ", doubles=True)
