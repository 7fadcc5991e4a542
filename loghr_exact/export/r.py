"""A finite-mixture model as one file of base R. Its formulas are printed from the recorded calculation."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from importlib.resources import files

from .. import __version__
from ..engine.parts import Normal
from ..errors import InputError
from ..recording.branches import TOO_FINE, Branching, paths
from ..spec import spelling
from ..spec.declaring import JUDGEMENTS, ROBUST, STUDIES, Need, Output
from ..spec.domains import FLOAT_RANGE
from ..spec.forms import CRITERION, DESIGN_PRIOR, JUDGEMENT, TRIAL, VAGUE, EstimateForm, Form, NormalForm, Spread
from ..spec.inputs import INPUTS
from ..spec.layout import find_model
from ..spec.models import MODELS, Model
from ..spec.outputs import OUTPUTS
from .r_stages import FLAGS, GROUP, SAMPLES, STAGES, Packed, Staged, WithVarianceApart, stage_of
from .r_steps import CONSTANTS, Block, Vectoriser, body_lines, kernel_lines
from .r_text import indented, number_text, quoted, wrapped

_PLUMBING = files("loghr_exact.export") / "plumbing.R"
_IN_ASCII = str.maketrans({"θ": "theta", "−": "-", "·": "*", "²": "^2", "√": "sqrt "})
"""R reads a file in the encoding of its locale, whichever that is."""
_NOT_EXPORTED = [
    *(name for name in INPUTS if "look" in name.split("_")),
    *(form.name + GROUP for form in CRITERION),
    "futility_threshold_hr",
    "spending",
    "spending_gamma",
]
_THIRD_JUDGEMENT = (
    "a fit to three or more judgements needs a global search, which is not exported. Call `loghr-exact eval` from R, "
    "or give the mean and sd that it fits to the exported model normal"
)


def _when_met(model: Model, need: Need) -> list[dict[str, bool]]:
    """The ways in which a case can meet it, each as R conditions and their truth."""
    ways = []
    for recorder, is_met in paths(lambda ops: bool(need.is_met(Staged(model, ops, ()).layout)), {}):
        if is_met:
            ways.append({Block({}).text(Vectoriser()(guard.condition)): guard.held for guard in recorder.guards})
    return ways


def _obstacle(model: Model, output: Output) -> str | None:
    if output.searched:
        return "it needs an integral or a global search"
    unmet = (need for need in output.needs if not _when_met(model, need))
    return next((f"it needs {need.what}" for need in unmet), None)


def _chosen(model: Model, names: Iterable[str] | None) -> list[Output]:
    if names is None or tuple(names) == ("all",):
        return [output for output in OUTPUTS.values() if output.shown != "looks" and not _obstacle(model, output)]
    chosen = {}
    for name in names:
        if (template := name if name in OUTPUTS else re.sub(r"_[0-9]+$", GROUP, name)) not in OUTPUTS:
            raise spelling.unknown_name("an output", name, OUTPUTS, "loghr-exact explain")
        if obstacle := _obstacle(model, OUTPUTS[template]):
            raise InputError(f"{name} cannot be exported to R: {obstacle}. Call `loghr-exact eval` from R for it")
        chosen[template] = OUTPUTS[template]
    return list(chosen.values())


def _function(name: str, parameters: str, body: list[str]) -> list[str]:
    head = f"{name} <- function({parameters})"
    return [f"{head} {body[0]}"] if len(body) == 1 and len(body[0]) < 80 else [head + " {", *indented(body), "}"]


def _for_each_group(body: list[str]) -> list[str]:
    return ["for_each_group(case, function(j) {", *indented(body), "})"]


def _pack_form(value: object) -> Packed:
    return {"mean": [value.mean], "var": [value.var]} if isinstance(value, Normal) else value  # type: ignore[return-value]


def _forms(model: Model) -> dict[str, tuple[Form, str]]:
    """Those that are read as a stage, each with the suffix of its names."""
    alone = [form for form in (*model.forms, VAGUE, TRIAL, DESIGN_PRIOR) if isinstance(form, NormalForm)]
    return {stage_of(form, bool(j)): (form, j) for j, forms in ((GROUP, model.group), ("", alone)) for form in forms}


def _stage(model: Model, name: str, ops: Branching) -> Packed:
    analysis = Staged(model, ops, [name])
    if name == "prior" and not analysis.layout.robust:
        ops.require(ops.symbol("case$has_vague") == 0, "borrow_weight is missing")
    return STAGES[name].pack(getattr(analysis, name))


def _stage_lines(model: Model, name: str, vectoriser: Vectoriser) -> list[str]:
    if name in STAGES:
        known = {"case$has_estimate": True} if name == "posterior" else {}
        body = body_lines(vectoriser, paths(partial(_stage, model, name), known))
        return [f"# {STAGES[name].meaning}", *_function(f"stages${name}", "case", body)]
    form, j = _forms(model)[name]

    def lines_of(read: Callable[[Staged, str], object]) -> list[str]:
        return body_lines(vectoriser, paths(lambda ops: _pack_form(read(Staged(model, ops, ()), j)), {}))

    if isinstance(form, EstimateForm):
        variance = _function("variance", "", lines_of(form.variance))
        body = [*variance, *lines_of(WithVarianceApart(form.centre, form.spread).read)]
    else:
        body = lines_of(form.read)
    if j:
        body = _for_each_group(body)
    meaning = INPUTS[form.names(j)[0]].meaning
    return [f"# From the inputs: {meaning}.", *_function(f"stages${name}", "case", body)]


def _written_out(output: Output) -> tuple[str, ...]:
    """The stages of which it needs more than their vectors: the studies, or which component is the vague one."""
    if STUDIES in output.needs:
        return ("informative",)
    return ("prior", "posterior", "current") if ROBUST in output.needs else ()


def _output_lines(model: Model, output: Output, vectoriser: Vectoriser) -> list[str]:
    ways = [_when_met(model, need) for need in output.needs]
    known = {text: held for one in ways if len(one) == 1 for text, held in one[0].items()}

    def compute(ops: Branching) -> Packed:
        analysis = Staged(model, ops, _written_out(output))
        return output.compute(analysis, *[0] * output.name.endswith(GROUP))

    def any_of(one: list[dict[str, bool]]) -> str:
        return " || ".join(" && ".join(text if held else f"!({text})" for text, held in way.items()) for way in one)

    needs = [
        f"needs({any_of(one)}, {quoted(need.what)})"
        for need, one in zip(output.needs, ways, strict=True)
        if one != [{}]
    ]
    body = body_lines(vectoriser, paths(compute, known))
    body = [*needs, *(_for_each_group(body) if JUDGEMENTS in output.needs else body)]
    return [f"# {output.meaning}", *_function(f"outputs${output.name}", "case", body)]


def _strings(names: Iterable[str]) -> str:
    return f"c({', '.join(map(quoted, names))})"


def _input_lines(model: Model) -> Iterator[str]:
    for name in (name for name in INPUTS if name in model.inputs and name not in _NOT_EXPORTED):
        declared = INPUTS[name]
        domain = declared.domain
        low, high = (
            number_text(end if bound is None else float(bound))
            for bound, end in ((domain.low, -float("inf")), (domain.high, float("inf")))
        )
        options = [quoted(domain.allowed), f"low = {low}", f"high = {high}"]
        if domain.closed[0]:
            options.append("takes_low = TRUE")
        if domain.closed[1] or domain.takes_infinity:
            options.append("takes_high = TRUE")
        if domain.float_floor:
            options.append(f"smallest = {number_text(domain.float_floor)}")
        if declared.default:
            options.append(f"default = {number_text(float(domain.read(name, declared.default)))}")
        if len(domain.only) == 2:
            options.append("ends_only = TRUE")
        if domain.words:
            options.append(f"words = c({', '.join(f'{word} = {code}' for word, code in domain.words)})")
        yield f"inputs${name} <- declare({', '.join(options)})"


def _alternatives(model: Model) -> Iterator[list[str]]:
    """Names of which a case may have only one."""
    for form, j in _forms(model).values():
        if isinstance(form, EstimateForm):
            yield from (form.parts(j).centres, form.parts(j).spreads)
        elif isinstance(form, NormalForm | Spread):
            yield (form.spread if isinstance(form, NormalForm) else form).names(j)


def _companions(model: Model) -> Iterator[tuple[str, str]]:
    for form, j in _forms(model).values():
        if isinstance(form, EstimateForm):
            yield from form.parts(j).companions


def _declarations(model: Model) -> list[str]:
    grouped = [name for form in model.group for name in form.names(GROUP)]
    return [
        *_input_lines(model),
        f"TOO_FINE <- {quoted(TOO_FINE)}",
        f"LARGEST <- {number_text(FLOAT_RANGE[1])}",
        f"NOT_EXPORTED <- {_strings(_NOT_EXPORTED)}",
        f"OTHER_INPUTS <- {_strings(name for name in INPUTS if name not in model.inputs)}",
        f"ALL_OUTPUTS <- {_strings(OUTPUTS)}",
        f"AMBIGUOUS <- {_strings(spelling.AMBIGUOUS)}",
        f"PLAIN_LABEL <- {quoted(spelling.PLAIN_LABEL)}",
        f"LIKE_AN_INPUT <- {quoted(spelling.LIKE_AN_INPUT)}",
        f"CLOSENESS <- {spelling.CLOSENESS}",
        f"CLOSENESS_OF_OTHER_INPUTS <- {spelling.CLOSENESS_OF_OTHER_INPUTS}",
        f"GROUPED <- {_strings(grouped)}",
        f"GROUPS_ARE_COMPONENTS <- {str(model.groups_are_components).upper()}",
        f"LAST_GROUP <- {len(SAMPLES) if model.group == JUDGEMENT else 'Inf'}",
        f"PAST_LAST_GROUP <- {quoted(_THIRD_JUDGEMENT) if model.group == JUDGEMENT else 'NULL'}",
        *(f"flags${name} <- {_strings(names)}" for name, names in FLAGS.items()),
        *(f"alternatives <- c(alternatives, list({_strings(names)}))" for names in _alternatives(model)),
        *(f"companions <- c(companions, list({_strings(pair)}))" for pair in _companions(model)),
    ]


def _used_stages(model: Model, lines: list[str], vectoriser: Vectoriser) -> Mapping[str, list[str]]:
    names, found, text = [*_forms(model), *STAGES], {}, "\n".join(lines)
    while wanted := [name for name in names if name not in found and re.search(rf"case\${name}\b", text)]:
        for name in wanted:
            found[name] = _stage_lines(model, name, vectoriser)
            text += "\n".join(found[name])
    return {name: found[name] for name in names if name in found}


def r_source(model_name: str, outputs: tuple[str, ...] | None) -> str:
    """`outputs` are names, or None for all that can be exported."""
    model, vectoriser = find_model(model_name), Vectoriser()
    if model.hyperparameters:
        finite = ", ".join(name for name, other in MODELS.items() if not other.hyperparameters)
        raise InputError(
            f"{model.name} cannot be exported to R: its prior is an integral. Export the prior with --to rbest, or "
            f"call `loghr-exact eval` from R. These models can be: {finite}"
        )
    chosen = [_output_lines(model, output, vectoriser) for output in _chosen(model, outputs)]
    stages = _used_stages(model, [line for lines in chosen for line in lines], vectoriser)

    def section(blocks: Iterable[list[str]]) -> str:
        return "\n\n".join("\n".join(indented(lines)) for lines in blocks)

    parts = {
        "VERSION": __version__,
        "MODEL": model.name,
        "PRIOR": model.prior,
        "FUNCTION": "loghr_" + model.name.replace("-", "_"),
        "CONSTANTS": section([[f"{one.name} <- {number_text(one.value)}  # {one.meaning}" for one in CONSTANTS]]),
        "KERNELS": section(map(kernel_lines, sorted(vectoriser.kernels))),
        "STAGES": section(stages.values()),
        "OUTPUTS": section(chosen),
        "INPUTS": section([_declarations(model)]),
    }
    source = re.sub(r"@(\w+)@", lambda match: parts[match[1]], _PLUMBING.read_text(encoding="utf-8"))
    return "".join(f"{part}\n" for line in source.translate(_IN_ASCII).splitlines() for part in wrapped(line))
