"""What to say of a name that is not known."""

import re
from collections.abc import Collection

from ..errors import InputError
from .inputs import INPUTS

AMBIGUOUS = {
    "tau": "some read it as a precision and some as an sd. Use precision, link_scale or heterogeneity_scale",
    "weight": "some mean the informative part's and some the vague part's. Use borrow_weight, the informative share",
    "ess": "it has three definitions. Use ess_moment, ess_elir or ess_morita",
}
_SHORT_ENDINGS = "_z", "_sign"
"""Names that end so are nearly all prefix, and would be near to any label such as trial_id or trial_design."""
_TWINS = {"mean": "loghr", "loghr": "mean", "sd": "se", "se": "sd"}
"""A normal has a mean and an sd, an estimate a loghr and an se. Spelling alone would take hist_loghr for hist_hr."""

CLOSENESS = 0.8
"""A name that shares this much of its letters with a known one is taken for a misspelling of it."""
CLOSENESS_OF_OTHER_INPUTS = 0.88
"""The same for an input of another model, since one table may serve several."""

# These two patterns serve the exported R too. Each is matched against the whole of `in_words(name)`.
PLAIN_LABEL = (
    "id|label|model|variant|(trial|study|prior|design)(_?[0-9]+)?|(trial|study|hist|prior|design)"
    "_(id|no|number|code|name|label|title|description|notes?|type|design|phase|year|date|source)(_[0-9]+)?"
)
"""Names that are spelt like ours, but say only which case or study this is."""
_PREFIXES = sorted({name.partition("_")[0] for name in INPUTS if "_" in name})
_PARTS_OF_A_TRIAL = [name.removeprefix("trial_") for name in INPUTS if name.startswith("trial_")]
LIKE_AN_INPUT = f"({'|'.join(_PREFIXES)})(_.*)?|{'|'.join(_PARTS_OF_A_TRIAL)}"
"""Names under a prefix of the inputs, as trial_mean is, and those that lack only the trial's prefix, as loghr does."""


def in_words(name: str) -> str:
    """`Trial.Mean`, `trialMean` and `trial mean` as `trial_mean`."""
    return re.sub(r"[\W_]+", "_", re.sub("([a-z])([A-Z])", r"\1_\2", name).lower()).strip("_")


def is_plain_label(name: str) -> bool:
    return re.fullmatch(PLAIN_LABEL, in_words(name)) is not None


def is_like_an_input(name: str) -> bool:
    return re.fullmatch(LIKE_AN_INPUT, in_words(name)) is not None and not is_plain_label(name)


def near_miss(name: str, known: Collection[str], closeness: float = CLOSENESS) -> str | None:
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
    return name.lower() in AMBIGUOUS


def _meant(name: str, known: Collection[str]) -> str | None:
    twin = "_".join(_TWINS.get(word, word) for word in name.split("_"))
    centres = [re.sub("_(coef|estimate|est|effect|beta|log_hr)(?![a-z])", end, name) for end in ("_loghr", "_mean")]
    for candidate in (twin, *centres, f"trial_{name}", f"{name}_median"):
        if "_" in candidate and re.sub(r"_[0-9]+$", "_j", candidate) in known:
            return candidate
    return near_miss(name, known, 0.6)


def unknown_name(kind: str, name: str, known: Collection[str], listed_by: str = "") -> InputError:
    """`listed_by` is a command to point to, where the known names are too many to read in a message."""
    if is_ambiguous(name):
        return InputError(f"{name} is ambiguous: {AMBIGUOUS[name.lower()]}.")
    if name in known and name.endswith("_j"):
        return InputError(f"{name} stands for several: put a number in place of j, as in {name[:-1]}1")
    suggestion = _meant(str(name), known)
    hint = f" Did you mean {suggestion}?" if suggestion else ""
    allowed = f"Allowed names are listed by `{listed_by}`" if listed_by else f"Allowed: {', '.join(sorted(known))}"
    return InputError(f"{name} is not {kind}.{hint} {allowed}")
