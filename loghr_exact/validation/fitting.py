"""Fitting the vectors to a function: its pinned inputs, and those that it cannot do without."""

import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from ..errors import InputError, LoghrError
from ..evaluation.exact import Case, read_input
from ..numeric.given import Given
from ..spec import domains
from ..spec.forms import TRIAL, VAGUE, EstimateForm, Form, NormalForm
from ..spec.inputs import DEFAULTS, domain_of, split_index
from ..spec.layout import check_input_name, final_look, names_final_look
from ..spec.models import Model
from .reports.scope import Caveat
from .vectors.catalogue import Vector
from .vectors.drawing import (
    OPTIONAL_COLUMNS,
    fraction,
    input_names,
    own_names,
    stripped,
    takes_judgements,
    true_double,
)
from .vectors.judgements import judged, without_judgements
from .vectors.ranges import range_of
from .wiring import Wiring, forms_in, group_numbers, in_every_form

Inputs = dict[str, float | str]
_CLOSE = 0.001
"""How far from the boundary the estimate of a close call is put, in standard errors."""


def _read(name: str, value: Given) -> float | str:
    if names_final_look(name, value):  # Its number depends on the case.
        return str(value)
    number = read_input(name, value)
    return str(value) if domain_of(name).words else float(number)


def _alternatives(form: Form, j: str) -> list[list[str]]:
    """Sets of names that say the same thing, so that a case has only one of each."""
    if isinstance(form, EstimateForm):
        name = form.parts(j)
        return [[*name.centres, name.sign], [*name.spreads, name.upper]]
    return [form.spread.names(j) if isinstance(form, NormalForm) else form.names(j)]


def _weights(inputs: Iterable[str]) -> list[str]:
    return [name for name in inputs if domain_of(name) is domains.WEIGHT]


class Fitting:
    def __init__(
        self, model: Model, pinned: Mapping[str, Given], without: Collection[str], wiring: Wiring | None
    ) -> None:
        for name in pinned:
            check_input_name(model, name)
            for part in (part for part in without if name in OPTIONAL_COLUMNS.get(part, ())):
                raise InputError(f"{name} cannot be pinned, since --without {part} leaves it out")
        self.model, self.without, self.wiring = model, without, wiring
        self.written, self.pinned = pinned, {name: _read(name, value) for name, value in pinned.items()}
        self.needed = self._needed(wiring) if wiring else []
        self.groups = self._groups()
        self.supplied: dict[str, None] = {}
        self.refusals: list[str] = []

    def _needed(self, wiring: Wiring) -> list[str]:
        """Where the function has a default, only an input that the usual cases have is supplied in its place."""
        required = wiring.inputs_of([name for name in wiring.needing if name in wiring.signature.required])
        usual = {*input_names(self.model, 0), *DEFAULTS, "trial_events", "hist_events"}
        defaulted = [name for name in wiring.inputs_of(wiring.needing) if name in usual]
        return list(stripped(dict.fromkeys([*required, *defaulted]), self.without))

    def _groups(self) -> int | None:
        """The number of components, studies or judgements, if the pins or the function's arguments fix it."""
        numbers, weights = group_numbers(self.model, self.pinned), _weights(self.pinned)
        if takes_judgements(self.model):
            if len(numbers) > 1 and (
                self._all_pinned("prior_p", numbers[-1]) or self._all_pinned("prior_hr", numbers[-1])
            ):
                return numbers[-1]
        else:
            with suppress(InputError):  # The pins are only part of a group.
                for form, j in ((form, j) for form in self.model.group for j in numbers):
                    form.check(self.pinned, f"_{j}")
                if numbers and (not weights or math.isclose(sum(float(self.pinned[name]) for name in weights), 1)):
                    return numbers[-1]
        if not self.wiring or self.wiring.signature.wants_every_input:
            return None
        taken = self.wiring.inputs_of(list(self.wiring.arguments))
        numbers = group_numbers(self.model, dict.fromkeys(taken))
        is_fixed = numbers and numbers == group_numbers(self.model, dict.fromkeys(self.needed))
        return numbers[-1] if is_fixed and not any(name.endswith("_j") for name in taken) else None

    def _all_pinned(self, name: str, count: int) -> list[float]:
        """The values of a numbered input, if each of that many is pinned."""
        names = [f"{name}_{j + 1}" for j in range(count)]
        return [float(self.pinned[name]) for name in names] if self.pinned.keys() >= set(names) else []

    def _with_legal_judgements(self, inputs: Inputs, key: str) -> Inputs:
        """Judgements rise together, so where too few are left, or pins put them out of order, all are drawn anew."""
        numbers = group_numbers(self.model, inputs | dict.fromkeys(self.needed, 0.0))
        count, rest = max(numbers[-1], self.groups or 0), without_judgements(inputs)
        with suppress(InputError):
            own = {name: value for name, value in inputs.items() if name not in rest}
            if Case.read(self.model.name, own).layout.judgements == count:
                return inputs
        ratios = self._all_pinned("prior_hr", count) or list(range(count))
        rising = [round((j + 0.1 + 0.8 * fraction(self.model, key, f"p-{j}")) / count, 3) for j in range(count)]
        ranked = [rising[sorted(ratios).index(ratio)] for ratio in ratios]
        drawn = judged(self.model, key, self._all_pinned("prior_p", count) or ranked)
        self.supplied["legal judgements"] = None
        return drawn | rest | self.pinned

    def _supply(self, inputs: Inputs, key: str, names: Iterable[str]) -> None:
        available = in_every_form(self.model, inputs)
        for name in names:
            if name not in available and name not in inputs:
                default = DEFAULTS.get(split_index(name)[0])
                inputs[name] = _read(name, default) if default else range_of(name).at(fraction(self.model, key, name))
                self.supplied[split_index(name)[0]] = None

    def _with_pins(self, inputs: Inputs) -> Inputs:
        available = in_every_form(self.model, inputs)
        for form, j in forms_in(self.model, inputs):
            if isinstance(form, NormalForm) and not self.pinned.keys().isdisjoint(form.names(j)):
                parts = form.parts(j) if isinstance(form, EstimateForm) else None
                if parts and not self.pinned.keys().isdisjoint([*parts.centres, *parts.spreads]):
                    # In the usual form, either half of an estimate can be replaced alone.
                    usual = {name: available[name] for name in form.usual_names(j) if name in available}
                    kept = {*inputs} - {*form.names(j)} | {parts.allocation}
                    inputs = {name: value for name, value in inputs.items() if name in kept} | usual
            for names in _alternatives(form, j):
                if not self.pinned.keys().isdisjoint(names):
                    inputs = {name: value for name, value in inputs.items() if name not in names}
        return inputs | self.pinned

    def _with_whole_events(self, inputs: Inputs) -> Inputs:
        """A function that takes events may count on a whole number."""
        for form, j in forms_in(self.model, inputs):
            if isinstance(form, EstimateForm) and self.pinned.keys().isdisjoint(form.spread_names(j)):
                name = form.parts(j)
                is_needed = name.events in self.needed or split_index(name.events)[0] in self.needed
                events = is_needed and name.events not in inputs and in_every_form(self.model, inputs).get(name.events)
                if events and name.se in inputs:
                    inputs = {key: value for key, value in inputs.items() if key != name.se}
                    inputs[name.events] = float(max(1, round(float(events))))
                    self.supplied[split_index(name.events)[0]] = None
        return inputs

    def _reweighted(self, inputs: Inputs) -> Inputs:
        """The weights that are not pinned share what is left of 1."""
        free = [name for name in _weights(inputs) if name not in self.pinned]
        left = 1 - sum(float(self.pinned[name]) for name in _weights(self.pinned))
        total = sum(float(inputs[name]) for name in free)
        if not total or math.isclose(total, left):
            return inputs
        shares = {name: round(left * float(inputs[name]) / total, 6) for name in free[1:]}
        return inputs | shares | {free[0]: round(left - sum(shares.values()), 12)}

    def fit(self, original: Mapping[str, float | str], key: str) -> Inputs:
        inputs = dict(original)
        if self.groups:
            extra = [j for j in group_numbers(self.model, inputs) if j > self.groups]
            dropped = {name for j in extra for form in self.model.group for name in form.names(f"_{j}")}
            inputs = {name: value for name, value in inputs.items() if name not in dropped}
        inputs = self._with_pins(inputs)
        if takes_judgements(self.model) and (self.groups or self.needed or self.pinned):
            inputs = self._with_legal_judgements(inputs, key)
        wanted = [*own_names(self.model, self.groups or 0)]
        asked = {*self.needed, *self.pinned}
        if "borrow_weight" in asked or not asked.isdisjoint(VAGUE.names()):
            wanted += VAGUE.usual_names()
        if not asked.isdisjoint([*TRIAL.parts().centres, *TRIAL.spread_names()]):
            wanted += TRIAL.usual_names()[asked.isdisjoint(TRIAL.parts().centres) :]
        if self.groups or self.needed or self.pinned:
            # The other forms of a quantity are computed from the usual one, so that comes first.
            self._supply(inputs, key, [name for name in wanted if not self._has_other_form(inputs, name)])
            for name in self.needed:
                self._supply(inputs, key, [] if name.endswith("_j") else [name])
        inputs = self._with_whole_events(inputs)
        inputs |= {name: float(final_look(inputs)) for name, x in self.pinned.items() if names_final_look(name, x)}
        return inputs if inputs == original else self._reweighted(inputs)

    def _has_other_form(self, inputs: Inputs, name: str) -> bool:
        sets = (names for form, j in forms_in(self.model, inputs) for names in _alternatives(form, j))
        return any(name in names and not inputs.keys().isdisjoint(names) for names in sets)

    def _close_again(self, inputs: Inputs, side: int) -> Inputs:
        """Changing a close call moves its boundary, so the estimate is put beside the new one."""
        if "trial_loghr" not in inputs or "trial_loghr" in self.pinned:
            return inputs
        try:
            boundary = true_double(self.model, "critical_loghr", inputs)
        except LoghrError:  # This case has no one boundary.
            return inputs
        step = side * _CLOSE * float(in_every_form(self.model, inputs)["trial_se"])
        return inputs | {"trial_loghr": boundary + step} if math.isfinite(boundary) else inputs

    def vectors(self, chosen: list[Vector]) -> list[Vector]:
        """A vector that had to change gets another id. One that became illegal, or the same as another, is left out."""
        fitted: list[Vector] = []
        self.refusals = []
        defaults = {name: _read(name, value) for name, value in DEFAULTS.items() if not name.endswith("_j")}
        for vector in chosen:
            inputs = self.fit(vector.inputs, vector.id)
            if inputs == vector.inputs:
                fitted.append(vector)
                continue
            try:
                Case.read(self.model.name, inputs)
            except InputError as error:
                self.refusals.append(str(error))
                continue
            is_moved = defaults | inputs != defaults | vector.inputs
            if ".close-" in vector.id and is_moved and not any(name.startswith("look_") for name in inputs):
                inputs = self._close_again(inputs, (-1, 1)[len(fitted) % 2])
            if all(inputs != other.inputs for other in fitted):
                fitted.append(vector._replace(id=f"{vector.id}.fitted", inputs=inputs))
        return fitted

    @property
    def caveats(self) -> list[Caveat]:
        found = []
        if self.pinned:
            pins = [f"{name}={value}" for name, value in self.written.items()]
            brief = " ".join(pins) if len(pins) <= 4 else f"{len(pins)} pinned inputs"
            found.append(Caveat(f"every case has {' '.join(pins)}", brief))
        if self.groups:
            kind = "judgements" if takes_judgements(self.model) else "components or studies"
            found.append(Caveat(f"every case has {self.groups} {kind}"))
        if self.supplied:
            found.append(Caveat(f"cases that lacked {', '.join(self.supplied)} were given values"))
        if self.refusals:
            found.append(Caveat.of(f"{len(self.refusals)} vectors left out", f"with those inputs, {self.refusals[0]}"))
        if self.wiring and self.wiring.converted:
            converted = ", ".join(self.wiring.converted)
            found.append(Caveat(f"the validator computed {converted} for the function, from other forms of input"))
        if self.wiring and self.wiring.left_at_defaults:
            found.append(Caveat(f"the arguments {', '.join(self.wiring.left_at_defaults)} kept their defaults"))
        return found
