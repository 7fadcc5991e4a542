"""From our inputs to a function's own arguments, and from its results to our outputs."""

import math
from collections.abc import Iterator, Mapping

from ..errors import InputError, LoghrError, printable
from ..numeric.floats import Floats
from ..spec.forms import DESIGN_PRIOR, TRIAL, VAGUE, EstimateForm, Form, NormalForm, Values
from ..spec.inputs import split_index
from ..spec.models import Model
from ..spec.outputs import OUTPUTS
from ..spec.spelling import unknown_name
from ..syntax.evaluating import evaluate, inverse
from ..syntax.names import TheirNames
from ..syntax.tree import Expression, Name, occurrences
from ..tables.reading import is_claim, plain_name
from .programs import Answer, Argument, Program, Signature
from .vectors.drawing import Worded

_FLOATS = Floats()


def group_numbers(model: Model, inputs: Mapping[str, object]) -> list[int]:
    """Of the components, studies or judgements that these inputs have."""
    return sorted({j for template, j in map(split_index, inputs) if j and template in model.own_inputs})


def forms_in(model: Model, inputs: Mapping[str, object]) -> Iterator[tuple[Form, str]]:
    """Each quantity that may have several forms, with the suffix of its group."""
    yield from ((form, "") for form in (*model.forms, VAGUE, TRIAL, DESIGN_PRIOR))
    yield from ((form, f"_{j}") for j in group_numbers(model, inputs) for form in model.group)


def in_every_form(model: Model, inputs: Worded) -> dict[str, float | str]:
    """The inputs, with each normal also as a mean, sd and variance, and each estimate as it would be published."""
    numbers = {name: value for name, value in inputs.items() if not isinstance(value, str)}
    values = Values(_FLOATS, numbers)
    found: dict[str, float | str] = {}
    for form, j in forms_in(model, inputs):
        if not isinstance(form, NormalForm):
            continue
        centre, sd, var = NormalForm.names(form, j)
        centres = form.parts(j).centres if isinstance(form, EstimateForm) else [centre]
        has_centre = not numbers.keys().isdisjoint(centres)
        try:
            normal = form.read(values if has_centre else Values(_FLOATS, numbers | {centre: 0.0}), j)
        except KeyError:  # The case does not have this quantity.
            continue
        mean, variance = float(normal.mean), float(normal.var)
        found |= {sd: math.sqrt(variance), var: variance} | ({centre: mean} if has_centre else {})
        if isinstance(form, EstimateForm) and 0 < variance < math.inf:
            name = form.parts(j)
            share = float(values[name.allocation])
            found[name.events] = 1 / (share * (1 - share) * variance)
            reach = -_FLOATS.norm_ppf((1 - float(values[name.level])) / 2) * math.sqrt(variance)
            if has_centre and abs(mean) + reach < 700:
                ends = {name.hr: mean, name.lower: mean - reach, name.upper: mean + reach}
                found |= {end: math.exp(x) for end, x in ends.items()} | {name.z: mean / math.sqrt(variance)}
    return found | dict(inputs)


def _value(expression: Expression, values: Worded) -> float | str:
    if isinstance(expression, Name):
        return values[expression.name]
    numbers = {name: float(values[name]) for name in occurrences(expression)}
    return float(evaluate(expression, numbers, _FLOATS))


def _numbered(name: str, j: int | str) -> str:
    return f"{name.removesuffix('_j')}_{j}" if name.endswith("_j") else name


class Wiring:
    """`names` says what their arguments and results are, in our names."""

    def __init__(self, model: Model, program: Program, signature: Signature, names: TheirNames) -> None:
        self.model, self.program, self.signature = model, program, signature
        self.arguments: dict[str, Expression] = {}
        self.results: dict[str, tuple[str, Expression]] = {}
        """For each result of theirs: our output, and how to get it from the result."""
        self.returned: dict[str, None] = {}
        self.converted: dict[str, None] = {}
        """The inputs that the function got although the case had them in another form."""
        for theirs, expression in names.expressions.items():
            self._connect(theirs, expression)
        self.named = set(self.arguments)
        for name in signature.names:
            if name not in names.expressions or (name in signature.required and name not in self.arguments):
                ours = next((one for one in (name, f"{name}_j") if split_index(one)[0] in model.inputs), None)
                self.arguments |= {name: Name(ours)} if ours else {}
        if unknown := [name for name in signature.required if name not in self.arguments]:
            raise InputError(
                printable(
                    f"{program.name} needs {', '.join(unknown)}, which is not among our names. Say what each is, as in "
                    f'--name "{unknown[0]}=trial_se", or give it a number, as in --name "{unknown[0]}=1000". '
                    f"{model.what_it_takes}"
                )
            )

    def _connect(self, theirs: str, expression: Expression) -> None:
        ours = list(occurrences(expression))
        inputs = [name for name in ours if split_index(name)[0] in self.model.inputs]
        outputs = [name for name in ours if is_claim(_numbered(name, 1))]
        for name in (name for name in ours if name not in inputs and name not in outputs):
            raise unknown_name(f"an input or output of {self.model.name}", name, [*self.model.inputs, *OUTPUTS])
        if inputs == ours and (theirs in self.signature.names or (self.signature.takes_others and not outputs)):
            if "benefit" in ours and not isinstance(expression, Name):
                raise InputError(printable(f"--name {theirs}: benefit is a word, so it cannot be computed with"))
            self.arguments[theirs] = expression
        elif outputs and outputs == ours:
            for other in (other for other, (output, _) in self.results.items() if output == ours[0]):
                raise InputError(printable(f"--name: {other} and {theirs} are both {ours[0]}; name one of them"))
            self.results[theirs] = ours[0], inverse(expression, theirs)
        elif inputs == ours:
            has = ", ".join(self.signature.names) or "none"
            raise InputError(printable(f"--name {theirs}: {self.program.name} has no such argument. It has {has}"))
        else:
            raise InputError(printable(f"--name {theirs}: an argument is made of inputs, and a result of one output"))

    def inputs_of(self, arguments: list[str]) -> list[str]:
        return list(dict.fromkeys(name for theirs in arguments for name in occurrences(self.arguments[theirs])))

    def takes_list_of(self, template: str) -> bool:
        return template in self.inputs_of(list(self.arguments))

    @property
    def needing(self) -> list[str]:
        """The arguments that cannot be told that an input is absent."""
        optional, declared = self.signature.optional, self.signature.names
        return [name for name in self.arguments if name in declared and name not in optional]

    @property
    def left_at_defaults(self) -> list[str]:
        return [name for name in self.signature.names if name not in self.arguments]

    @property
    def problems(self) -> list[str]:
        """A name that matches no result would leave its output unjudged."""
        found = {*self.returned, *(name.rpartition("_")[0] for name in self.returned)}
        return [
            f"--name {theirs}: the function returned no such result. It returned {', '.join(self.returned)}"
            for theirs in self.results
            if self.returned and theirs not in (found if self.results[theirs][0].endswith("_j") else self.returned)
        ]

    def _arguments_for(self, inputs: Worded) -> dict[str, Argument]:
        given: dict[str, Argument] = dict(inputs) if self.signature.wants_every_input else {}
        convertible, every_form = {*self.needing, *self.named}, in_every_form(self.model, inputs)
        for theirs, expression in self.arguments.items():
            given.pop(theirs, None)
            values, ours = every_form if theirs in convertible else inputs, list(occurrences(expression))
            templates = [name for name in ours if name.endswith("_j")]
            numbers = sorted(j for template, j in map(split_index, values) if j and template in templates[:1])
            sources = [{name: _numbered(name, j) for name in ours} for j in (numbers if templates else [0])]
            used = [name for source in sources for name in source.values()]
            if sources and all(name in values for name in used):
                each = [_value(expression, {name: values[source[name]] for name in ours}) for source in sources]
                given[theirs] = [float(value) for value in each] if templates else each[0]
                self.converted |= dict.fromkeys(split_index(name)[0] for name in used if name not in inputs)
        return given

    def _as_ours(self, name: str, text: str) -> tuple[str, str] | None:
        """A result that --name covers: itself, one of its numbered values, or its number of simulations."""
        stem, _, end = name.rpartition("_")
        if name in self.results:
            theirs, output = name, _numbered(self.results[name][0], 1)
        elif stem in self.results and end.isdecimal() and self.results[stem][0].endswith("_j"):
            theirs, output = stem, _numbered(self.results[stem][0], end)
        elif stem in self.results and (end == "nsim" or (end == "mcse" and isinstance(self.results[stem][1], Name))):
            return f"{self.results[stem][0]}_{end}", text
        else:
            return None
        undo = self.results[theirs][1]
        if isinstance(undo, Name):
            return output, text
        try:
            number = float({"TRUE": "1", "FALSE": "0"}.get(text.upper(), text))
        except ValueError:  # The judge says what is wrong with it.
            return output, text
        try:
            return output, repr(_value(undo, {theirs: number}))
        except (LoghrError, ArithmeticError, ValueError):
            return output, f"{theirs} = {text}"

    def call(self, inputs: Worded, seconds: float) -> Answer:
        try:
            arguments = self._arguments_for(inputs)
        except (LoghrError, ArithmeticError) as error:
            return Answer({}, f"an argument of the function could not be computed: {error}")
        answer = self.program.call(arguments, seconds)
        if answer.failure:
            return answer
        self.returned |= dict.fromkeys(answer.outputs)
        renamed = {name: self._as_ours(name, text) for name, text in answer.outputs.items()}
        outputs = dict(filter(None, renamed.values()))
        taken = set(outputs)
        for name in (name for name, ours in renamed.items() if not ours):
            # An argument that only comes back needs no mention.
            is_echo = name in self.named and not is_claim(plain_name(name))
            if not is_echo:
                outputs[f"the function's own {name}" if plain_name(name) in taken else name] = answer.outputs[name]
        return Answer(outputs)
