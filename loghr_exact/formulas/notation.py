"""The short notation: which letter stands for each input, output and step."""

import re
from collections.abc import Mapping
from typing import NamedTuple


class Letter(NamedTuple):
    base: str
    below: str = ""
    mark: str = ""
    """A star, a dagger or primes."""


_SOURCES = {"hist": "H", "vague": "V", "overall": "μ", "prior": "0", "design": "D", "trial": "", "study": ""}
_SOURCES |= {"look": "L", "estimate": ""}
_OF_A_SOURCE = {
    "mean": ("m", "mean of the log hazard ratio"),
    "loghr": ("y", "log hazard ratio"),
    "sd": ("s", "standard deviation"),
    "se": ("s", "standard error"),
    "var": ("v", "variance"),
    "hr": ("HR", "hazard ratio"),
    "hr_lower": ("LL", "lower limit"),
    "hr_upper": ("UL", "upper limit"),
    "level": ("γ", "level of the limits"),
    "events": ("n", "events"),
    "allocation": ("r", "share of patients on treatment"),
    "o_minus_e": ("D", "observed less expected events"),
    "logrank_var": ("V", "log-rank variance"),
    "z": ("z", "z statistic"),
    "logrank_p": ("p", "two-sided log-rank p"),
    "sign": ("sign", "direction of the effect"),
    "weight": ("u", "stated weight"),
    "p": ("p", "prior probability below the stated hazard ratio"),
    "success_prob": ("η", "probability that success requires"),
    "futility_prob": ("ζ", "probability below which the trial is futile"),
}
_OTHERS = {
    "precision": (Letter("λ"), "precision of the link"),
    "link_sd": (Letter("τ"), "standard deviation of the link"),
    "heterogeneity": (Letter("τ"), "between-study standard deviation"),
    "discount": (Letter("a"), "power of the historical likelihood"),
    "borrow_weight": (Letter("w"), "prior weight of the informative part"),
    "level": (Letter("ℓ"), "level of the interval"),
    "threshold_hr": (Letter("HR", mark="*"), "threshold"),
    "futility_threshold_hr": (Letter("HR", mark="†"), "threshold for futility"),
    "true_hr": (Letter("HR", "true"), "assumed true hazard ratio"),
    "success_prob": (Letter("η"), "probability that success requires"),
    "max_type_1_error": (Letter("α"), "largest type I error allowed"),
    "unit_sd": (Letter("σ"), "standard deviation of one observation"),
    "hist_weight": (Letter("h"), "share of the prior mean in the posterior mean"),
    "theta": (Letter("θ"), "log hazard ratio, treatment over control"),
    "estimate": (Letter("y"), "estimate of θ"),
    "cutoff": (Letter("θ", mark="*"), "threshold, as a log hazard ratio"),
    "offset": (Letter("u"), "variable of integration"),
    "distance": (Letter("δ"), "variable of integration"),
    "score": (Letter("z"), "error of the estimate, in standard errors"),
    "tuned": (Letter("t"), "the setting that is sought"),
    "sum_of_squares": (Letter("S"), "sum of the squared misses"),
    "fit_mean": (Letter("μ"), "mean of any normal that is tried"),
    "fit_sd": (Letter("σ"), "standard deviation of any normal that is tried, above 0"),
    "boundary": (Letter("c"), "estimate at which the trial stops"),
    "critical_loghr": (Letter("c"), "estimate that just succeeds"),
    "futility_loghr": (Letter("f"), "estimate that is just futile"),
    "solution": (Letter("x", mark="*"), "solution of an equation"),
    **dict.fromkeys(("mean", "post_mean"), (Letter("M"), "mean")),
    **dict.fromkeys(("var", "post_var"), (Letter("V"), "variance")),
    **dict.fromkeys(("weight", "post_weight"), (Letter("W"), "weight")),
    "pooled_mean": (Letter("μ"), "mean of the overall effect"),
    "pooled_var": (Letter("U"), "variance of the overall effect"),
    "marginal": (Letter("E"), "predictive density of the estimate"),
    "hyperprior": (Letter("p"), "density of the hyperprior"),
    "unscaled": (Letter("g"), "hyperprior times the likelihood of the studies"),
    "studies": (Letter("G"), "marginal likelihood of the studies"),
    "given_studies": (Letter("p", "S"), "density, given the studies"),
    "post_density": (Letter("p", "y"), "posterior density"),
}
_PARAMETERS = {"scale": "A", "shape": "α", "rate": "β", "alpha": "α", "beta": "β", "df": "ν", "max": "B"}
"""Of the hyperpriors, by the last word of their names."""


def short_form(name: str) -> tuple[Letter, str]:
    """Its letter, and a few words for it. A name that has no letter stands for itself."""
    match = re.fullmatch(r"(.+?)(?:_(\d+|vague))?", name)
    assert match
    plain, index = match[1], _SOURCES.get(match[2], match[2]) or ""
    first, _, rest = plain.partition("_")
    if plain in _OTHERS:
        letter, words = _OTHERS[plain]
        return letter._replace(below=index or letter.below), words
    if first in _SOURCES and rest in _OF_A_SOURCE:
        base, words = _OF_A_SOURCE[rest]
        return Letter(base, "L" + index if first == "look" else index or _SOURCES[first]), words
    if (
        first == "log"
        and rest.rpartition("_")[0] in ("precision", "heterogeneity", "link")
        and (part := _OF_A_SOURCE.get(rest.rpartition("_")[2]))
    ):
        return Letter(part[0], "log"), name.replace("_", " ")
    if len(first) == 1 and (not rest or rest in _SOURCES):
        return Letter(first, "S" + index if (first, rest) == ("e", "study") else index or _SOURCES.get(rest, "")), ""
    return Letter(_PARAMETERS.get(name.rpartition("_")[2], name)), name.replace("_", " ")


class Letters:
    """The letters of one page. No two things share one: a later one gets a prime."""

    def __init__(self, by_key: Mapping[str, Letter] | None = None) -> None:
        self.by_key = dict(by_key or {})

    def of(self, key: str) -> Letter:
        """A key is a name, with a # and a number if several things have that name."""
        if key not in self.by_key:
            self.add(key, key.partition("#")[0])
        return self.by_key[key]

    def add(self, key: str, name: str) -> None:
        letter = short_form(name)[0]
        while letter in self.by_key.values():
            letter = letter._replace(mark=letter.mark + "′")
        self.by_key[key] = letter
