"""Measure the vectors with automatic mutants of tests/foreign's careful program. Exits 1 if one escapes them.

A mutant is one mutation, run as a program for one model that reaches the mutated line. It meets the vectors, tier by
tier, until the validator's judge fails a value that it passes for the unmutated program. If none does, it meets random
legal inputs, drawn here without the vectors' code. A failure there is an escape; without one the mutant does not count.
With --designs, the mutants are those of the program for looks and calibration, and the vectors those of designs.
"""

import argparse
import ast
import math
import random
import signal
import sys
import types
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

from mutation import mutations
from timing import print_heading, print_row

import loghr_exact as lx
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import find_output
from loghr_exact.validation.vectors.catalogue import VERSION, Vector, as_cases
from loghr_exact.validation.vectors.drawing import own_names
from loghr_exact.validation.verdicts.judge import Judge, Tolerance
from loghr_exact.validation.verdicts.true_values import Reference

FOREIGN = Path(__file__).parents[1] / "tests" / "foreign"
SOURCES = {name: (FOREIGN / f"{name}.py").read_text() for name in ("numerics", "forms", "careful", "sequential")}
STAGES = [(tier, version) for version in range(1, VERSION + 1) for tier in ("ordinary", "hard", "forms")]
STAGES.remove(("forms", 1))
DESIGN_STAGES = [(tier, version) for version in range(2, VERSION + 1) for tier in ("designs", "hard-designs")]
DESIGN_MODELS = "no-borrowing", "normal", "mixture", "commensurate"
TOLERANCE = Tolerance.read(None, 0, False, False)
TRACED_CASES = 15
SECONDS_FOR_A_CASE = 2
"""A mutant gets twice this, so that only one that is really slower counts as hanging."""
# A mutant computes only the families of outputs that reach its line.
FAMILIES = {
    "moments": "mean var sd hr_mean hr_of_mean ess_moment weight_j mean_j var_j borrow_prob hist_weight",
    "tails": "prob_below prob_above log_prob_below log_prob_above density log_density success",
    "quantiles": "median lower upper hr_median hr_lower hr_upper",
    "prediction": "predictive_mean predictive_sd predictive_density log_predictive_density discrepancy conflict_p",
    "design": "critical_loghr type_1_error power",
    "searches": "tipping_weight tipping_precision events_needed",
    "summary": "mean sd prob_below lower upper",
}
DESIGN_FAMILIES = {
    "boundaries": "critical_loghr critical_loghr_j critical_hr_j futility_loghr_j futility_hr_j",
    "stops": "stop_success_j stop_futility_j power expected_events type_1_error type_1_error_binding",
    "averages": "assurance average_type_1_error",
    "interim": "conditional_power predictive_success",
    "decisions": "success futility tipping_weight tipping_precision",
    "placing": "current_look current_critical_hr current_futility_hr",
    "sizing": "events_needed success_prob_needed",
    "estimation": "bias mse coverage",
    "calibration": "calibrated_weight calibrated_success_prob",
}
# The random inputs are log-uniform, or uniform where the range holds 0. Now and then they take a listed edge.
RANGES = {
    "prior_mean hist_mean study_loghr overall_mean vague_mean trial_loghr": (-2, 2, 0),
    "prior_sd hist_sd study_se vague_sd trial_se": (0.02, 10, 1),
    "overall_sd": (0.1, 100, math.inf),
    "precision": (0.001, 1e5, 0, math.inf),
    "discount borrow_weight": (0, 1, 0, 1),
    "prior_weight": (0.001, 1),
    "prior_hr_lower prior_hr_upper prior_hr threshold_hr true_hr": (0.25, 3, 1),
    "level prior_level trial_level hist_level study_level": (0.3, 0.9999),
    "prior_p trial_allocation target_power": (0.05, 0.999, 0.5),
    "success_prob": (0.3, 0.9999, 0.5),
    "precision_shape": (0.1, 100, 0.5, 1),
    "precision_rate link_scale heterogeneity_scale unit_sd": (0.01, 5),
    "trial_events": (5, 5000),
    "look_events": (20, 1500),
    "look_success_prob": (0.6, 0.9999, 1),
    "look_futility_prob": (0, 0.6, 0),
    "futility_threshold_hr": (0.7, 1.4),
    "design_mean": (-1, 1),
    "design_sd": (0.02, 3),
    "max_type_1_error": (0.001, 0.5),
}
RANGE_OF = {name: limits for names, limits in RANGES.items() for name in names.split()}


def load(sources):
    """The careful program's modules, built from these sources."""
    sys.modules["mutant"] = types.ModuleType("mutant")
    for name, source in sources.items():
        module = sys.modules[f"mutant.{name}"] = types.ModuleType(f"mutant.{name}")
        module.__package__ = "mutant"
        exec(compile(source, name, "exec"), vars(module))
    return types.SimpleNamespace(**{name: sys.modules[f"mutant.{name}"] for name in sources})


ORIGINAL = load(SOURCES)


def random_value(chance, name):
    low, high, *edges = RANGE_OF[name.rstrip("0123456789").rstrip("_")]
    if edges and chance.random() < 0.1:
        return float(chance.choice(edges))
    return chance.uniform(low, high) if low <= 0 else low * (high / low) ** chance.random()


def random_placing(chance, case, events):
    """The data's size at, near or far from a look's; now and then with events beside the se, or a named look."""

    def size():
        return float(round(chance.choice(events) * chance.choice([1, chance.uniform(0.7, 1.3)])))

    placing = {"trial_se": 2 / math.sqrt(size())} if "trial_se" in case else {}
    if "trial_events" in case or chance.random() < 0.3:
        placing["trial_events"] = size()
    return placing | ({"trial_look": float(chance.randint(0, len(events)))} if chance.random() < 0.3 else {})


def random_design(model, chance):
    draw, case = partial(random_value, chance), random_case(model, chance)
    events = sorted({float(round(draw("look_events"))) for _ in range(chance.choice([0, 1, 2, 2, 3, 3, 4, 7]))})
    by_se, optional = chance.random() < 0.3, ["futility_threshold_hr", "max_type_1_error"]
    for j, count in enumerate(events, 1):
        case |= {f"look_se_{j}": 2 / math.sqrt(count)} if by_se else {f"look_events_{j}": count}
        optional += [f"look_success_prob_{j}", *[f"look_futility_prob_{j}"] * (j < len(events))]
    if events and "trial_loghr" in case:
        case |= random_placing(chance, case, events)
    names = [name for name in optional if chance.random() < 0.4] + chance.choice([[], ["design_mean", "design_sd"]])
    return case | {name: draw(name) for name in names} | {"benefit": chance.choice(["below", "above"])}


def random_case(model, chance):
    draw = partial(random_value, chance)
    groups = chance.choice([1, 2, 2, 3, 4, chance.randint(5, 12)])
    names = own_names(MODELS[model], groups)
    names += chance.choice([[], ["borrow_weight", "vague_mean", "vague_sd"]])
    names += chance.choice([["trial_loghr", "trial_se"]] * 5 + [["trial_loghr", "trial_events"], ["trial_se"], []])
    for j in range(2, chance.choice([2, 2, 3, 4])):
        names += [f"threshold_hr_{j}", f"success_prob_{j}"]
    settings = "level threshold_hr success_prob true_hr target_power trial_allocation unit_sd"
    case = {name: draw(name) for name in names + [name for name in settings.split() if chance.random() < 0.8]}
    total = sum(value for name, value in case.items() if name.startswith("prior_weight"))
    case |= {name: value / total for name, value in case.items() if name.startswith("prior_weight")}
    for name in list(case):
        source, kind, j = [*name.split("_"), "", ""][:3]
        j = j and f"_{j}"
        if kind in ("sd", "se") and source != "unit" and name in case and chance.random() < 0.15:
            case[f"{source}_var{j}"] = case.pop(name) ** 2
        elif kind in ("mean", "loghr") and source in ("hist", "study", "trial") and chance.random() < 0.3:
            hr = case[f"{source}_hr{j}"] = math.exp(case.pop(name))
            spread = f"{source}_{'sd' if source == 'hist' else 'se'}{j}"
            if spread in case and chance.random() < 0.7:
                factor = math.exp(2 * case.pop(spread))
                case |= {f"{source}_hr_lower{j}": hr / factor, f"{source}_hr_upper{j}": hr * factor**1.02}
                case |= {name: draw(name) for name in [f"{source}_level{j}"] if chance.random() < 0.5}
    return case


@cache
def random_cases(model, count, seed, designs):
    chance, cases = random.Random(f"{seed} {model}"), []
    while len(cases) < count:
        case = (random_design if designs else random_case)(model, chance)
        try:
            lx.evaluate(model, "critical_loghr" if designs else "prob_below", **case)
        except lx.LoghrError:  # Not legal, such as an interval upside down or a flat prior with no trial.
            continue
        cases.append(Vector(f"{model}.random.{len(cases)}", "", "", case))
    return cases


@cache
def stage_vectors(model, tier, version):
    earlier = {vector.id for vector in lx.vectors(model, tier, version=version - 1)} if version > 1 else ()
    return [vector for vector in lx.vectors(model, tier, version=version) if vector.id not in earlier]


def families_by_model(designs):
    if designs:
        return {model: list(DESIGN_FAMILIES) for model in DESIGN_MODELS}
    finite = {model: [name for name in FAMILIES if name != "summary"] for model in ORIGINAL.careful.FINITE_MODELS}
    return finite | {model: ["summary"] for model in ORIGINAL.careful.CONTINUOUS_MODELS}


def out_of_time(*_):
    raise TimeoutError


def answers(program, model, families, inputs):
    """None if the program stops with an error or does not end."""
    outputs = " ".join((FAMILIES | DESIGN_FAMILIES)[family] for family in families).split()
    kind = program.sequential.Sequential if families[0] in DESIGN_FAMILIES else program.careful.Careful
    signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_CASE * (1 if program is ORIGINAL else 2))
    try:
        return program.careful.implement(kind, model, outputs)(**inputs)
    except Exception:
        return None
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def lines_reached(seed, designs):
    """(source, line) -> model -> the families of outputs that run that line."""
    reached = defaultdict(lambda: defaultdict(set))

    def trace(frame, _event, _argument):
        if frame.f_code.co_filename not in SOURCES:
            return None
        reached[frame.f_code.co_filename, frame.f_lineno][model].add(family)
        return trace

    for model, families in families_by_model(designs).items():
        for vector in random_cases(model, TRACED_CASES, seed, designs):
            for family in families:
                sys.settrace(trace)
                answers(ORIGINAL, model, [family], vector.inputs)
                sys.settrace(None)
    return reached


def is_failed(model, vector, name, value):
    cases = as_cases(MODELS[model], [vector])
    cases.columns[name] = ["" if value is None else repr(value)]
    return any(c.failed for c in Judge(Reference(model, cases), TOLERANCE).compare([find_output(name)], {}, int))


RIGHT_ANSWERS = {}


def fault_at(mutant, model, families, vector):
    """An output that the mutant gets wrong and the unmutated program gets right, if there is one."""
    claims = answers(mutant, model, families, vector.inputs)
    for family in families:
        if (vector.id, family) not in RIGHT_ANSWERS:
            RIGHT_ANSWERS[vector.id, family] = answers(ORIGINAL, model, [family], vector.inputs)
    rights = [RIGHT_ANSWERS[vector.id, family] for family in families]
    if None in rights:
        return None
    if claims is None:
        return "a crash"
    for name, right in (pair for values in rights for pair in values.items()):
        claim = claims.get(name)
        if not is_close(claim, right) and is_failed(model, vector, name, claim) > is_failed(model, vector, name, right):
            return name
    return None


def is_close(first, second):
    """Far within the tolerance, so not worth judging."""
    return repr(first) == repr(second) or (None not in (first, second) and math.isclose(first, second, rel_tol=1e-11))


def fate(sources, model, families, options):
    """The stage that catches the mutant, "escaped" or "no change"; and how."""
    stages = DESIGN_STAGES if options.designs else STAGES
    try:
        mutant = load(sources)
    except Exception:
        return stages[0], "a crash"
    for stage in stages:
        for vector in stage_vectors(model, *stage):
            if fault := fault_at(mutant, model, families, vector):
                return stage, fault
    for vector in random_cases(model, options.inputs, options.seed, options.designs):
        if fault := fault_at(mutant, model, families, vector):
            return "escaped", f"{fault} at {' '.join(f'{name}={value!r}' for name, value in vector.inputs.items())}"
    return "no change", ""


def is_tuning(name, line):
    """The root finder and the grid correct themselves: their mutants seldom change a result, and are slow to clear."""
    spans = [
        range(node.lineno, node.end_lineno + 1)
        for node in parsed(name).body
        if getattr(node, "name", "") in ("rising_root", "log_variance_grid")
    ]
    return any(line in span for span in spans)


@cache
def parsed(name):
    return ast.parse(SOURCES[name])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=440)
    parser.add_argument("--inputs", type=int, default=200, help="random inputs for a mutant that the vectors pass")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="repeat the mutants with these numbers")
    parser.add_argument("--models", nargs="+", metavar="MODEL", help="only the mutants that fall to these models")
    parser.add_argument("--designs", action="store_true", help="mutate the program for looks and calibration")
    options = parser.parse_args()
    signal.signal(signal.SIGPROF, out_of_time)
    mutated = [name for name in SOURCES if (name == "sequential") == options.designs]
    every = [(name, m) for name in mutated for m in mutations(SOURCES[name]) if not is_tuning(name, m.line)]
    random.Random(options.seed).shuffle(every)
    reached, fates, crashes = lines_reached(options.seed, options.designs), Counter(), Counter()
    anywhere = families_by_model(options.designs)
    for number in options.only or range(min(options.mutants, len(every))):
        name, mutation = every[number]
        models = reached.get((name, mutation.line)) or anywhere
        model = random.Random(f"{options.seed} {number}").choice(sorted(models))
        if options.models and model not in options.models:
            continue
        sources = SOURCES | {name: mutation.applied_to(SOURCES[name])}
        result, how = fate(sources, model, sorted(models[model]), options)
        fates[result] += 1
        crashes[result] += how == "a crash"
        print(f"{number}. {result}: {model}, {name}.py {mutation}; {how}", file=sys.stderr, flush=True)
    print_heading("first caught by", "mutants", "of which crash")
    for tier, version in DESIGN_STAGES if options.designs else STAGES:
        print_row(f"{tier}, version {version}", str(fates[tier, version]), str(crashes[tier, version]))
    print(f"\n{fates['escaped']} escaped; {fates['no change']} changed no result; {len(every)} mutations in all.")
    return bool(fates["escaped"])


if __name__ == "__main__":
    sys.exit(main())
