"""Which inputs a case has, checked against its model. Many rows share one layout."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from ..errors import InputError
from .domains import MOST_LOOKS
from .forms import CRITERION, DESIGN_PRIOR, JUDGEMENT, LOOK, STUDY, TRIAL, VAGUE, Form
from .inputs import split_index
from .models import MODELS, Model
from .spelling import unknown_name

T = TypeVar("T")


def find_model(name: str) -> Model:
    if name not in MODELS:
        raise unknown_name("a model", name, MODELS)
    return MODELS[name]


def is_input(model: Model, name: str) -> bool:
    return split_index(name)[0] in model.inputs and not name.endswith("_j")


def check_input_name(model: Model, name: str) -> None:
    if not is_input(model, name):
        raise unknown_name(f"an input of {model.name}", name, model.inputs, f"loghr-exact explain {model.name}")


def _groups(forms: Iterable[Form], given: frozenset[str]) -> list[str]:
    """The suffixes of the numbered groups that are present, in order. Each must be complete."""
    templates = {name for form in forms for name in form.names("_j")}
    indices = {index for template, index in map(split_index, given) if index and template in templates}
    suffixes = [f"_{index}" for index in sorted(indices)]
    for suffix in suffixes:
        for form in forms:
            form.check(given, suffix)
    return suffixes


def names_final_look(name: str, value: object) -> bool:
    return name == "trial_look" and isinstance(value, str) and value.strip().lower() == "final"


def final_look(given: Iterable[str]) -> str:
    """Its number, among the looks that these inputs describe. A trial without looks is its own one look."""
    templates = LOOK.names("_j")
    return str(len({index for template, index in map(split_index, given) if template in templates}) or 1)


def with_look_number(inputs: Mapping[str, T]) -> dict[str, T | str]:
    """With a number in the place of trial_look=final."""
    is_final = names_final_look("trial_look", inputs.get("trial_look"))
    return {**inputs, "trial_look": final_look(inputs)} if is_final else {**inputs}


@contextmanager
def _advising(advice: str) -> Iterator[None]:
    """Errors name one input at a time; this says what the whole set is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{error}. {advice}") from None


class Layout:
    def __init__(self, model: Model, given: frozenset[str]) -> None:
        for name in sorted(given):
            check_input_name(model, name)
        self.model, self.given = model, given
        with _advising(model.what_it_takes):
            for form in model.forms:
                form.check(given)
            self.groups = _groups(model.group, given)
            self.judgements = max(2, len(self.groups)) if model.group == JUDGEMENT else 0
            """How many there are. They are numbered without a gap, so that `fitted_p_3` goes with `prior_p_3`."""
            for j in range(self.judgements or (not self.groups)):
                for form in model.group:
                    form.check(given, f"_{j + 1}")
        TRIAL.check(given)
        self.further_criteria = _groups(CRITERION, given)
        if len(self.groups) > model.most_groups:
            raise InputError(
                f"{len(self.groups)} numbered groups of inputs: {model.name} takes {model.most_groups} at most"
            )
        self.robust = "borrow_weight" in given
        self.has_vague = self.robust or not given.isdisjoint(VAGUE.names())
        if self.has_vague:
            with _advising("A robust prior takes borrow_weight, vague_mean and vague_sd, such as 0.8, 0 and 2"):
                VAGUE.check(given)
        self.has_estimate, self.has_spread = TRIAL.has_estimate(given), TRIAL.has_spread(given)
        if "trial_look" in given and not self.has_estimate:
            raise InputError("trial_look says which look the data are at, so it needs the trial's estimate")
        self.looks = _groups([LOOK], given)
        if len(self.looks) > MOST_LOOKS:
            raise InputError(f"{len(self.looks)} looks: a design takes {MOST_LOOKS} at most")
        if self.looks and (last := f"look_futility_predictive{self.looks[-1]}") in given:
            raise InputError(f"{last}: the last look is the final analysis, so nothing is left to predict")
        self.spends = "spending" in given
        self.is_as_run = self.spends or any(f"look_observed_events{j}" in given for j in self.looks)
        """Whether the design follows the sizes that the looks really had, and not the plan alone."""
        self._check_spending()
        self.has_design_prior = not given.isdisjoint(DESIGN_PRIOR.names())
        if self.has_design_prior:
            DESIGN_PRIOR.check(given)
        self.continuous = bool(model.hyperparameters)
        self.studies = len(self.groups) if STUDY in model.group else 0
        own_components = len(self.groups) if model.groups_are_components else 1
        self.components = 0 if self.continuous else own_components + self.robust

    def _check_spending(self) -> None:
        if not self.spends:
            if "spending_gamma" in self.given:
                raise InputError("spending_gamma needs spending=hwang-shih-decani")
            return
        if not self.looks or "max_type_1_error" not in self.given:
            raise InputError("spending needs looks (look_events_j), and max_type_1_error (such as 0.025) to spend")
        own_bars = [f"look_success_prob{j}" for j in self.looks] + [f"success_prob{j}" for j in self.further_criteria]
        for name in self.given.intersection(own_bars):
            raise InputError(f"give spending or {name}, not both: the spending function sets the one bar of each look")


@lru_cache(maxsize=256)
def layout_of(model: str, given: frozenset[str]) -> Layout:
    return Layout(find_model(model), given)
