"""Models, inputs and outputs in words: for `explain`, and for the reference page."""

import re
import textwrap
from collections.abc import Iterable

from ..errors import NotApplicableError
from ..evaluation.exact import Case
from ..files.writing import aligned
from ..spec.declaring import CAP, LOOKS, STATED_BARS, TRUE_HR, Group, Output
from ..spec.inputs import INPUTS, split_index
from ..spec.models import COMMON_INPUTS, MODELS, Model
from ..spec.outputs import OUTPUTS
from ..spec.selection import applicable, find_output, unmet_need
from ..spec.spelling import unknown_name

_TRIAL = {"trial_loghr": "-0.25", "trial_se": "0.2"}
_ROBUST = {"borrow_weight": "0.7", "vague_mean": "0", "vague_sd": "2"}
_TO_MEET = {
    TRUE_HR: {"true_hr": "0.7"},
    CAP: {"max_type_1_error": "0.05"},
    LOOKS: {"look_events_1": "80", "look_futility_prob_1": "0.3", "look_events_2": "300"},
}
_SPENDING = {"spending": "obrien-fleming", "max_type_1_error": "0.025"}
_NEAREST, _ONE_UNIT = "correctly rounded", "within one unit of the last place"
_FOR_MORE = (
    "`loghr-exact explain NAME` describes a model, an output or an input. A name in _j stands for _1, _2 and so on.\n"
)
_ABOUT = (
    "θ is the log hazard ratio, treatment over control. With a trial estimate the outputs describe the posterior; "
    "without one, the prior."
)
_ROBUSTLY = (
    "`borrow_weight`, `vague_mean` and `vague_sd` make any model's prior robust, by mixing it with a vague normal."
)
_INPUT_HEADING = "input", "meaning", "allowed", "default"


def _input_rows(names: Iterable[str]) -> list[tuple[str, ...]]:
    return [(name, INPUTS[name].meaning, INPUTS[name].domain.allowed, INPUTS[name].default or "") for name in names]


def _inputs(title: str, names: list[str]) -> str:
    rows = [
        (name, meaning + (f" (default {default})" if default else ""))
        for name, meaning, _, default in _input_rows(names)
    ]
    return f"{title}\n{aligned(rows, '  ')}\n" if rows else ""


def _wrapped(names: Iterable[str]) -> str:
    return textwrap.fill(", ".join(names), 100, initial_indent="  ", subsequent_indent="  ")


def _input(template: str) -> str:
    declared = INPUTS[template]
    models = [model.name for model in MODELS.values() if template in model.inputs]
    facts = [
        ("allowed", declared.domain.allowed),
        ("default", declared.default or "none"),
        ("models", "all" if len(models) == len(MODELS) else ", ".join(models)),
    ]
    return f"{template}: {declared.meaning}\n\n{aligned(facts, '  ')}"


def _command(model: Model, inputs: dict[str, str]) -> str:
    return " ".join(["loghr-exact eval", model.name, *(f"{name}={value}" for name, value in inputs.items())])


def _formulas(title: str, model: Model, inputs: dict[str, str], output: str) -> str:
    from ..formulas.deriving import derive  # It loads SymPy, which the lists do without.
    from ..formulas.writing import as_text

    look = {"trial_look": "1"} if Case.read(model.name, inputs).layout.looks else {}
    try:
        return f"{title}\n{as_text(derive(model.name, output, look | inputs))}"
    except NotApplicableError:
        return ""


def _model(model: Model) -> str:
    example = model.example_inputs | _TRIAL
    formulas = _formulas("Formulas for the posterior mean", model, example, "mean")
    layout = Case.read(
        model.name, example | _ROBUST | _TO_MEET[TRUE_HR] | _TO_MEET[CAP] | {"look_events_1": "300"}
    ).layout
    offered = {split_index(output.name)[0] for output in applicable(layout)} | (
        {"hist_weight"} if layout.components == 2 else set()
    )
    return (
        f"{model.name}: the prior on θ, the log hazard ratio, is {model.prior}.\n\n"
        f"Example\n  {_command(model, example)}\n\n"
        + _inputs("Inputs", model.usual_inputs)
        + _inputs("Other ways to give them", [name for name in model.own_inputs if name not in model.usual_inputs])
        + _inputs("Inputs that every model takes", COMMON_INPUTS)
        + f"{formulas}\n"
        + f"Outputs\n{_wrapped(name for name in OUTPUTS if name in offered)}\n\n{_FOR_MORE}"
    )


def _needs(output: Output) -> str:
    return "; ".join(need.what for need in output.needs)


def _output(template: str) -> str:
    declared, output = OUTPUTS[template], find_output(re.sub("_j$", "_1", template))
    needed = {name: value for need in output.needs for name, value in _TO_MEET.get(need, {}).items()}
    needed |= _SPENDING if output.shown == "spending" else {}
    examples = [
        (MODELS[name], MODELS[name].example_inputs | extra | _TRIAL | needed)
        for name in ("commensurate", *MODELS)
        for extra in (_ROBUST, {})
    ]
    model, inputs = next((m, x) for m, x in examples if not unmet_need(output, Case.read(m.name, x).layout))

    spent = Case.read(model.name, _TO_MEET[LOOKS] | _SPENDING | inputs).layout
    with_looks = " or with interim looks" if output.over_looks else " or with spending" * output.is_searched(spent)
    unless = "under a continuous prior" + with_looks * (output.over_looks or STATED_BARS not in output.needs)
    facts = [
        ("needs", _needs(declared) or "nothing more than the model"),
        ("accuracy", _ONE_UNIT if output.searched else f"{_NEAREST}; {unless}, {_ONE_UNIT}"),
    ]
    if declared.flipped is not None:
        facts.append(("if all inputs swap arms", f"equals {declared.flipped}" if declared.flipped else "is unchanged"))
    return (
        f"{template}: {declared.meaning}\n\n{aligned(facts, '  ')}\n"
        f"Example\n  {_command(model, inputs)} --outputs {output.name}\n\n"
        + _formulas("Formulas for this example", model, inputs, output.name)
    )


def explain(name: str | None) -> str:
    if name is None:
        models = aligned([(model.name, model.prior) for model in MODELS.values()], "  ")
        outputs = "".join(
            f"Outputs: {group}\n{aligned([(o.name, o.meaning) for o in OUTPUTS.values() if o.group == group], '  ')}\n"
            for group in Group
        )
        return f"{_ABOUT}\n\nModels, by their prior on θ\n{models}\n{_ROBUSTLY}\n\n{outputs}{_FOR_MORE}"
    template = split_index(name)[0]
    if name in MODELS:
        return _model(MODELS[name])
    if template in OUTPUTS:
        return _output(template)
    if template in INPUTS:
        return _input(template)
    raise unknown_name(
        "a model, an output or an input", name, [*MODELS, *OUTPUTS, *INPUTS], "loghr-exact explain [MODEL]"
    )


def _table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    titles = list(heading)
    lines = [titles, ["---"] * len(titles), *([f"`{name}`", *rest] for name, *rest in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def reference_page(notice: str) -> str:
    """docs/reference.md."""

    def usual_inputs(model: Model) -> str:
        return ", ".join(f"`{name}`" for name in model.usual_inputs) or "none"

    shown = {
        "always": "yes",
        "design": "in a design",
        "looks": "with looks",
        "spending": "with spending",
        "fit": "with three or more judgements",
        "request": "no",
    }
    blocks = [
        f"<!-- {notice} -->\n# Models, inputs and outputs",
        f"{_ABOUT} A name in `_j` stands for `_1`, `_2` and so on. [Definitions](definitions.md) has the edge cases.",
        "## Models",
        _ROBUSTLY,
        _table(("model", "inputs", "prior on θ"), [(m.name, usual_inputs(m), m.prior) for m in MODELS.values()]),
        "## Inputs of the models",
        _table(_INPUT_HEADING, _input_rows(name for name in INPUTS if name not in COMMON_INPUTS)),
        "## Inputs that every model takes",
        _table(_INPUT_HEADING, _input_rows(COMMON_INPUTS)),
        "## Outputs",
        "The last column says which you get without `--outputs`. The inputs are a *design* if they have looks, "
        "`true_hr`, a design prior, `max_type_1_error`, or the trial's size but no estimate. "
        "`--outputs all` gives every output that applies.",
        _table(
            ("output", "definition", "needs", "by default"),
            [(o.name, o.meaning, _needs(o), shown[o.shown]) for o in OUTPUTS.values()],
        ),
    ]
    return "\n\n".join(blocks) + "\n"
