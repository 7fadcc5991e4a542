"""What to say of a name that is not known."""

import re
from collections.abc import Collection

from ..errors import InputError

_AMBIGUOUS = {
    "tau": "some read it as a precision and some as an sd. Use precision, link_scale or heterogeneity_scale",
    "weight": "some mean the informative part's and some the vague part's. Use borrow_weight, the informative share",
    "ess": "it has three definitions. Use ess_moment, ess_elir or ess_morita",
}
_SHORT_ENDINGS = "_z", "_sign"
"""Names that end so are nearly all prefix, and would be near to any label such as trial_id or trial_design."""
_TWINS = {"mean": "loghr", "loghr": "mean", "sd": "se", "se": "sd"}
"""A normal has a mean and an sd, an estimate a loghr and an se. Spelling alone would take hist_loghr for hist_hr."""


def near_miss(name: str, known: Collection[str], closeness: float = 0.8) -> str | None:
    """The known name that this one was probably meant to be."""
    from difflib import get_close_matches

    plain = re.sub(r"[\s.\-_]+", "_", name.lower()).strip("_")
    number = re.search(r"[1-9][0-9]*$", plain)
    spelt = sorted(re.sub("_j$", f"_{number[0] if number else 1}", candidate) for candidate in known)
    for short in _SHORT_ENDINGS:
        if short[:3] not in plain:
            spelt = [candidate for candidate in spelt if not re.search(rf"{short}(_\d+)?$", candidate)]
    return next(iter(get_close_matches(plain, spelt, 1, closeness)), None)


def is_ambiguous(name: str) -> bool:
    return name.lower() in _AMBIGUOUS


def _meant(name: str, known: Collection[str]) -> str | None:
    twin = "_".join(_TWINS.get(word, word) for word in name.split("_"))
    for candidate in (twin, f"trial_{name}", f"{name}_median"):
        if "_" in candidate and re.sub(r"_[0-9]+$", "_j", candidate) in known:
            return candidate
    return near_miss(name, known, 0.6)


def unknown_name(kind: str, name: str, known: Collection[str], listed_by: str = "") -> InputError:
    """`listed_by` is a command to point to, where the known names are too many to read in a message."""
    if is_ambiguous(name):
        return InputError(f"{name} is ambiguous: {_AMBIGUOUS[name.lower()]}")
    if name in known and name.endswith("_j"):
        return InputError(f"{name} stands for several: put a number in place of j, as in {name[:-1]}1")
    suggestion = _meant(str(name), known)
    hint = f" Did you mean {suggestion}?" if suggestion else ""
    allowed = f"Allowed names are listed by `{listed_by}`" if listed_by else f"Allowed: {', '.join(sorted(known))}"
    return InputError(f"{name} is not {kind}.{hint} {allowed}")
