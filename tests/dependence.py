"""Find, from the declarations alone, what a tier of vectors fails to show.

An output is taken to depend on every input that its calculation reads. A vector shows that dependence if a program that
leaves the input out, takes its default, or uses another value, gets another true value there.
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import loghr_exact as lx
from loghr_exact.lazy import lazy
from loghr_exact.spec import domains
from loghr_exact.spec.analysis import Analysis
from loghr_exact.spec.declaring import PROPER
from loghr_exact.spec.forms import DESIGN_PRIOR, LOOK, VAGUE
from loghr_exact.spec.inputs import DEFAULTS, INPUTS, split_index
from loghr_exact.spec.layout import layout_of
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable, unmet_need
from loghr_exact.tables.evaluating import float_batch
from loghr_exact.validation.vectors.catalogue import Vector, as_cases
from loghr_exact.validation.verdicts.true_values import NONE, rough_arrays

SHOWS = 1e-7
"""A change by this share of the scale is a hundred times the default tolerance."""
SEVERAL = 3
LEFT_OUT_WITH = {
    "threshold_hr_j": ["success_prob_j"],
    "design_mean": DESIGN_PRIOR.names(),
    "spending": ["spending_gamma"],
    "borrow_weight": VAGUE.names(),
    **dict.fromkeys(LOOK.names("_j")[:2], (*LOOK.names("_j"), "trial_look")),
}


def template(name):
    return split_index(name)[0]


class Traced(Analysis):
    """It notes the inputs that are read, also by way of a stage that was computed earlier."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.reads, self.stages = set(), {}

    def __getitem__(self, name):
        self.reads.add(template(name))
        return super().__getitem__(name)

    def traced(self, compute):
        before, self.reads = self.reads, set()
        try:
            return compute(self), self.reads
        finally:
            self.reads = before

    def stage(self, declared):
        if declared not in self.stages:
            self.stages[declared] = self.traced(declared.compute)
        value, reads = self.stages[declared]
        self.reads |= reads
        return value


for _name, _stage in vars(Analysis).items():
    if isinstance(_stage, lazy):
        setattr(Traced, _name, property(lambda analysis, stage=_stage: analysis.stage(stage)))


class Case:
    """One case on the array path. Each output is computed when it is first wanted."""

    def __init__(self, model, inputs):
        self.model, self.inputs, self.layout = model, inputs, layout_of(model, frozenset(inputs))
        self.given, self.has_interims = {template(name) for name in inputs}, len(self.layout.looks) > 1
        self.values, self.scales, self.reads = {}, {}, defaultdict(set)

    def compute(self, outputs):
        def noting(output):
            def compute(analysis):
                value, self.reads[output.name] = analysis.traced(output.compute)
                return value

            return replace(output, compute=compute)

        if new := [noting(output) for output in outputs if output.name not in self.values]:
            cases = as_cases(MODELS[self.model], [Vector("", "", "", self.inputs)])
            batch = float_batch(self.layout, cases, [0], Traced)
            batch.falls_back = False
            for name, (value, least_scale) in rough_arrays(batch, new).items():
                self.values[name], self.scales[name] = value.item(), least_scale.item()

    @lazy
    def outputs(self):
        return [(template(output.name), output) for output in applicable(self.layout)]

    def is_defined(self, output):
        return not math.isnan(self.values[output.name])

    def has_value(self, output):
        return self.is_defined(output) and self.values[output.name] != NONE

    def differs(self, other, output):
        one, two = self.values[output.name], other.values[output.name]
        return abs(one - two) > SHOWS * max(abs(one), self.scales[output.name])


def another_value(name, value, inputs):
    domain = INPUTS[template(name)].domain
    if domain.words:
        return next(word for word, _ in domain.words if word != value)
    if domain.only:
        return float(next(choice for choice in domain.only if choice != value))
    if domain is domains.WEIGHT:
        return 1 / sum(template(other) == template(name) for other in inputs)
    if domain is domains.REAL:
        return 0.0
    if template(name) == "prior_hr_j":  # Scaling them all would only shift the fit.
        return value + 0.03
    if template(name) in ("study_se_j", "discount_j"):  # Scaling them all alike would leave a weighted mean as it is.
        return value * (0.5 if split_index(name)[1] == 1 else 0.7)
    return value * (0.97 if domain is domains.HAZARD_RATIO else 0.7)


def misreadings(case, name):
    """By how a program misreads the input: the case that it computes in its place."""
    inputs = case.inputs
    left_out = {name, *LEFT_OUT_WITH.get(name, ())}
    changed = {"left out": {other: value for other, value in inputs.items() if template(other) not in left_out}}
    if name not in DEFAULTS:
        own = [other for other in inputs if template(other) == name]
        changed["changed"] = inputs | {other: another_value(other, inputs[other], inputs) for other in own}
    found = {}
    for how, misread in changed.items():
        try:
            other = case_of(case.model, tuple(misread.items()))
        except lx.InputError:  # The input cannot be left out.
            continue
        if PROPER.is_met(other.layout) or other.layout.has_estimate == case.layout.has_estimate:
            found[how] = other  # A flat prior cannot do without its estimate either.
    return found


@cache
def case_of(model, items):
    return Case(model, dict(items))


def cases_of(model, tier):
    """Those that were built to show things come first, and of them the quickest."""
    vectors = sorted(lx.vectors(model, tier), key=lambda v: (".close-" not in v.id, "look_futility_prob_1" in v.inputs))
    return [case_of(model, tuple(vector.inputs.items())) for vector in vectors]


class Dependence(NamedTuple):
    output: str
    input: str
    how: str
    with_interims: bool


def unshown(model, tier, is_excused, interims_apart):
    """The dependences that no vector of the tier shows, other than those of which `is_excused` holds.

    That is given the output, the input, and whether the case has interim looks.
    With `interims_apart`, one that designs with interim looks have must show in such a design.
    """
    unread, wanted, shown, kinds = set(), set(), set(), set()
    for case in cases_of(model, tier):
        with_interims = interims_apart and case.has_interims
        kind = frozenset(case.given), with_interims
        if kind in kinds and wanted <= shown:
            continue
        kinds.add(kind)
        for name in case.given:
            for how, other in misreadings(case, name).items():
                keys = {}
                for output_name, output in case.outputs:
                    key = Dependence(output_name, name, how, with_interims)
                    # That an output does not read an input is settled by the first case in which it has a value.
                    is_open = key not in shown and (key in wanted or key not in unread)
                    is_open = is_open and not is_excused(output_name, name, case.has_interims)
                    if is_open and not unmet_need(output, other.layout):
                        keys[output] = key
                case.compute(keys)
                reading = {output: key for output, key in keys.items() if name in case.reads[output.name]}
                unread.update(key for output, key in keys.items() if case.has_value(output) and output not in reading)
                other.compute(reading)
                for output, key in reading.items():
                    # Leaving an input out may give no value, as when boundaries cross. That is no silent mistake.
                    if how == "changed" or other.is_defined(output):
                        wanted.add(key)
                    if case.differs(other, output):
                        shown |= {key, key._replace(with_interims=False)}
    return sorted(wanted - shown)


def is_varied(output, values):
    low, high = output.bounds
    if output.whole and output.bounds == (0, 1):
        return {0, 1} <= values
    return len({float(f"{value:.4g}") for value in values if low + SHOWS < value < high - SHOWS}) >= SEVERAL


def unvaried(model, tier, is_excused):
    """The outputs that take too few values: a decision both 0 and 1, and any other several inside its range."""
    values, varied = defaultdict(set), set()
    for case in cases_of(model, tier):
        outputs = [
            pair for pair in case.outputs if pair[0] not in varied and not is_excused(pair[0], case.has_interims)
        ]
        case.compute(output for _, output in outputs)
        for name, output in outputs:
            values[name] |= {case.values[output.name]} if case.has_value(output) else set()
            if is_varied(output, values[name]):
                varied.add(name)
    return sorted(values.keys() - varied)
