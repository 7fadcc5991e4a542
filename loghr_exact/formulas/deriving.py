"""From a model, the names of its inputs and some outputs to their steps, by the definitions in derivations/."""

from collections.abc import Iterable, Mapping
from functools import reduce

import sympy as sp
from sympy import Expr

from ..derivations import setting
from ..derivations.beliefs import integral, larger, smaller
from ..derivations.designs import OF_THE_RULE
from ..derivations.functions import norm_cdf, norm_pdf
from ..derivations.hyperpriors import offset
from ..derivations.outputs import DEFINITIONS
from ..derivations.plans import integral_between
from ..errors import InputError, NoLookLeftError, NotApplicableError
from ..spec.declaring import ANY_NUMBER, CAP, Group
from ..spec.domains import SPENDING
from ..spec.inputs import DEFAULTS, declared_input, split_index
from ..spec.layout import Layout, check_input_name, find_model, layout_of, with_look_number
from ..spec.selection import OutputNames, are_named, find_output, ignores_estimate, is_output, names_of, select
from .functions import Crossing, Root, is_positive
from .hyperparameter import change_variable, inverse
from .naming import NamedSetting
from .steps import Formulas, Steps

Given = str | Iterable[str] | Mapping[str, object] | None
"""Names, as a list or with commas. `benefit=above`, `spending=pocock` and `trial_look=2` also have their value."""
MOST_INPUTS, MOST_LOOKS = 100, 10
_USUAL_GROUPS = "_1", "_2"
_SAME_FOR_ONE_NORMAL = {"shortest_lower": "lower", "shortest_upper": "upper"}


def _is_choice(name: str) -> bool:
    """Whether its value chooses the formula, so that it cannot stay a symbol."""
    declared = declared_input(name)
    return name == "trial_look" or bool(declared and declared.domain.words)


def _read_given(model: str, given: Given) -> dict[str, object]:
    found = find_model(model)
    if given is None:
        usual = [name for name in found.usual_inputs if not name.endswith("_j")]
        usual += [name[:-2] + j for name in found.usual_inputs if name.endswith("_j") for j in _USUAL_GROUPS]
        return dict.fromkeys([*usual, "trial_loghr", "trial_se"])
    if not isinstance(given, Mapping):
        words = [word.partition("=") for word in (given.split(",") if isinstance(given, str) else given)]
        given = {name.strip(): value.strip() or None for name, _, value in words if name.strip()}
        for name in given:
            check_input_name(found, name)
            if given[name] is not None and not _is_choice(name):
                raise InputError(f"{name}={given[name]}: give its name alone. It stays a symbol; `eval` takes values")
    if len(given) > MOST_INPUTS:
        raise InputError(f"{len(given)} inputs: a formula is written out for {MOST_INPUTS} at most")
    return with_look_number(given)


def _choice(name: str, value: object) -> int:
    declared = declared_input(name)
    assert declared
    if value is None:
        raise InputError(f"{name} chooses the formula, so give it as {name}=VALUE: {declared.domain.allowed}")
    return int(declared.domain.read(name, value))


def _with_defaults(layout: Layout) -> set[str]:
    """An input that has a default stays a symbol, whether or not it was named."""
    return set(layout.given) | {
        name.removesuffix("_j") + j
        for name in DEFAULTS
        if not _is_choice(name)
        for j in (layout.groups if name.endswith("_j") else [""])
    }


def _is_quantile_or_boundary(name: str) -> bool:
    """Of an output that solves an equation in tail probabilities. An unnamed solution is a boundary."""
    return not name or (name not in _SAME_FOR_ONE_NORMAL and find_output(name).bounds == ANY_NUMBER)


class _Derivation:
    def __init__(self, layout: Layout, choices: Mapping[str, int]) -> None:
        self.steps, self.layout = Steps(self.output), layout
        example = dict.fromkeys(_with_defaults(layout), 0) | dict(choices)
        self.setting = NamedSetting(layout.model.name, example, self.steps)
        self._unknowns: dict[str, sp.Symbol] = {}
        """Of the outputs that are being solved for. Two outputs may be defined by each other."""
        self._found: dict[tuple[str, frozenset[sp.Symbol]], Expr] = {}

    def output(self, name: str) -> Expr:
        if name in self._unknowns:
            return self._unknowns[name]
        if (name, frozenset()) in self._found:
            return self._found[name, frozenset()]
        key = name, frozenset(self._unknowns.values())
        if key not in self._found:
            step = self._found[key] = self._derived(name)
            if step.is_Symbol:  # It depends on no unknown.
                self._found[name, frozenset()] = step
        return self._found[key]

    def _derived(self, name: str) -> Expr:
        template, index = split_index(name)
        if template not in DEFINITIONS:
            raise NotApplicableError(f"{name} has no formula; `loghr-exact explain {name}` says what it is")
        if name in _SAME_FOR_ONE_NORMAL and self.layout.components == 1:
            value = self.output(_SAME_FOR_ONE_NORMAL[name])
        else:
            definition = DEFINITIONS[template](self.setting, *([index - 1] if index else []))
            value = self._value(definition, name)
        if self.steps.variables(value) and not self._unknowns:
            value = sp.cancel(value)  # A definition "at any θ", which θ drops out of.
        if find_output(name).whole and isinstance(definition, setting.Tuned):
            value = sp.ceiling(value)
        return self.steps.add(name, find_output(name).meaning, value)

    def _value(self, definition: setting.Definition, name: str = "") -> Expr:
        match definition:
            case setting.Solves(equation, transform):
                unknown = self._unknowns[name] = self.steps.unknown(positive=bool(transform))
                # The unknown is the output itself, so a transform is undone within the equation.
                margin = self._value(equation(inverse(transform(offset), offset, unknown) if transform else unknown))
                self._unknowns.pop(name, None)
                crosses_once = margin.has(norm_cdf) and _is_quantile_or_boundary(name)
                return self.steps.solution(unknown, margin, Crossing if crosses_once else Root)
            case setting.Tuned(chance, target, boundaries, margins):
                unknown = self._unknowns[name] = self.steps.unknown("t")
                found = {setting.tuned: unknown}
                for boundary, margin in zip(boundaries, margins, strict=True):
                    solved = self._boundary(boundary, margin.xreplace(found))
                    found[boundary] = self.steps.add("boundary", "the estimate that just meets a rule", solved)
                shortfall = self._value(chance.xreplace(found) - target)
                self._unknowns.pop(name, None)
                return self.steps.solution(unknown, shortfall)
            case setting.AnyOf(parts):
                return reduce(larger, map(self._value, parts))
            case setting.Smallest(parts) | setting.Largest(parts):
                values = [self._value(part) for part in parts]
                extreme = smaller if isinstance(definition, setting.Smallest) else larger
                return reduce(extreme, map(self._part, values)) if len(values) > 1 else values[0]
            case setting.HazardRatio(log):
                return sp.exp(self._part(self._value(log)))
            case setting.IsPositive(value):
                return is_positive(self._value(value))
            case setting.Using(solutions, formula):
                return self._value(formula(*(self._part(self._value(solution)) for solution in solutions)))
        return self._resolved(sp.sympify(definition))

    def _part(self, value: Expr) -> Expr:
        return self.steps.shortened("solution", "a solution on the way", value)

    def _boundary(self, variable: sp.Symbol, equation: Expr) -> Expr:
        """A margin moves one way with the estimate."""
        unknown = self.steps.unknown()
        return self.steps.solution(unknown, self._value(equation).xreplace({variable: unknown}), Crossing)

    def _resolved(self, value: Expr) -> Expr:
        """With other outputs as steps, and with SymPy's own integrals."""
        value = self.steps.with_outputs(value)
        value = value.replace(integral_between, lambda x, integrand, *ends: sp.Integral(integrand, (x, *ends)))
        value = value.replace(integral, self._integral)
        if value.is_Add and self.layout.robust:
            *others, last = (component.weight for component in self.setting.current.components)
            if value == 1 - last:  # The sum of the other weights keeps its digits when it is small.
                return sp.Add(*others)
        return value

    def _integral(self, variable: sp.Symbol, integrand: Expr) -> Expr:
        if variable == setting.distance and self.steps.key_of(integrand):  # A tail of the hyperparameter's density.
            (point,) = integrand.args
            outward, end = point.diff(variable), point.xreplace({variable: sp.S.Zero})
            return sp.Integral(integrand.func(offset), (offset, -sp.oo, end) if outward > 0 else (offset, end, sp.oo))
        if variable == setting.distance:
            return sp.Integral(integrand, (variable, -sp.oo, 0))
        averaged = self.steps.written_out(integrand / norm_pdf(variable), variable)
        if averaged.is_polynomial(variable) and averaged.diff(variable, 3) == 0:
            # A standard normal has mean 0 and variance 1.
            return (averaged + averaged.diff(variable, 2) / 2).xreplace({variable: sp.S.Zero})
        return sp.Integral(integrand, (variable, -sp.oo, sp.oo))


def _check_look(layout: Layout, name: str, look: int | None) -> None:
    """Which look the data are at follows from their size, and a formula has no sizes."""
    output, template = find_output(name), split_index(name)[0]
    is_of_their_look = output.by_look or name == "current_look"
    follows_their_size = layout.is_as_run and template in OF_THE_RULE and not template.endswith("_needed")
    if not (layout.looks and layout.has_estimate and (is_of_their_look or follows_their_size)):
        return
    if look is None or (is_of_their_look and not look) or look > len(layout.looks):
        raise NotApplicableError(
            f"the formula of {name} depends on the look that the data are at: among the given inputs, name it as "
            f"trial_look=1 (from 1 to {len(layout.looks)})"
        )
    if output.group == Group.REST_OF_TRIAL and look == len(layout.looks):
        raise NoLookLeftError(f"{name} is about the looks still to come, and the data are at the last")


def derive(model: str, outputs: OutputNames = None, given: Given = None) -> Formulas:
    """Without names, the outputs are those that `eval` gives for these inputs."""
    inputs, names = _read_given(model, given), names_of(outputs)
    choices = {name: _choice(name, value) for name, value in inputs.items() if _is_choice(name)}
    settings = set()
    if are_named(names):
        needs_cap = any(CAP in find_output(name).needs for name in names if is_output(name))
        settings = {"true_hr", "max_type_1_error"} if needs_cap else {"true_hr"}
    layout = layout_of(model, frozenset(inputs) | settings)
    if len(layout.looks) > MOST_LOOKS:
        raise InputError(f"{len(layout.looks)} looks: a formula is written out for {MOST_LOOKS} at most")
    if layout.spends and (choices["spending"] == dict(SPENDING.words)["hwang-shih-decani"]) != (
        "spending_gamma" in inputs
    ):
        raise InputError("spending=hwang-shih-decani needs spending_gamma, and no other function takes it")
    selection, derivation = select(layout, names), _Derivation(layout, choices)
    if layout.has_vague and not derivation.setting.stated:
        raise NotApplicableError(
            "a flat prior predicts no estimate, so beside a vague normal it keeps no weight. "
            "For the formulas of that normal, use the model normal"
        )
    keys = {}
    for output in selection.outputs:
        try:
            _check_look(layout, output.name, choices.get("trial_look"))
            if not (layout.has_estimate or derivation.setting.stated or ignores_estimate(output)):
                raise NotApplicableError(f"{output.name} needs a trial estimate, since the prior is flat")
            keys[output.name] = derivation.output(output.name).name
        except (NotApplicableError, NoLookLeftError):
            if selection.named:
                raise
    if quantity := layout.model.quantity:
        change_variable(derivation.steps, quantity.name, derivation.setting.informative.hyperparameters[quantity.name])
    conditions = [f"{name} = {inputs[name]}" for name in choices]
    if "benefit" not in choices and any(split_index(name)[0] in OF_THE_RULE for name in keys):
        conditions.append(f"benefit = {DEFAULTS['benefit']}")
    if "spending_gamma" in inputs:
        conditions.append("spending_gamma is not 0")  # There the function is 0/0, and its limit is a straight line.
    return Formulas(model, derivation.steps, keys, conditions)
