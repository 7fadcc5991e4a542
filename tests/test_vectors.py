"""The vectors: permanent, numerous enough, and with answers that the oracle confirms."""

import csv
import hashlib
import io
import os
import shlex
import shutil

import foreign
import oracle
import pytest
from hypothesis import Phase, find, settings
from support import CONTINUOUS, EXAMPLES, FINITE

import loghr_exact as lx
from loghr_exact.spec.inputs import split_index
from loghr_exact.spec.models import MODELS
from loghr_exact.validation.search import cases_of
from loghr_exact.validation.vectors import catalogue
from loghr_exact.validation.vectors.catalogue import as_cases, version_of

VERSION_1 = {
    "no-borrowing": (67, "9cef555c30b745ee"),
    "normal": (88, "1ee0830c4eecda65"),
    "elicit-interval": (90, "48c10bb133891798"),
    "elicit-quantiles": (90, "d994b418369cb562"),
    "mixture": (95, "a42cae5e4739e665"),
    "commensurate": (92, "d302b704334767e2"),
    "commensurate-discrete": (96, "93d27662ea489827"),
    "commensurate-gamma": (95, "1f6d6156edcbd5c7"),
    "commensurate-lognormal": (92, "07f51a87303c7337"),
    "commensurate-halfnormal": (91, "d0496a339f8516ee"),
    "commensurate-halfcauchy": (91, "fdcb3e4bc4a5caed"),
    "power-fixed": (91, "e1344bcc5b73410e"),
    "power-beta": (97, "170b895202b210ff"),
    "map": (98, "23066faac09e0793"),
    "map-halfcauchy": (98, "e217b04caa369793"),
}
VERSION_2 = {
    "no-borrowing": (242, "9d1a8db7882961ac"),
    "normal": (283, "85eb5345859ea75a"),
    "elicit-interval": (285, "4d2a3749055e628e"),
    "elicit-quantiles": (286, "b670af179fad27a8"),
    "mixture": (298, "3c7f5096ed21c18a"),
    "commensurate": (292, "e3d86eae8028c347"),
    "commensurate-discrete": (304, "d999cd8612620ac5"),
    "commensurate-gamma": (311, "42caf32b38c216e0"),
    "commensurate-lognormal": (287, "361003ea7dda09eb"),
    "commensurate-halfnormal": (286, "dc2e2ddddc60483d"),
    "commensurate-halfcauchy": (286, "7dd535cd45f24e7c"),
    "power-fixed": (291, "82370af6fcdc4a7c"),
    "power-beta": (334, "571ecab10000d50b"),
    "map": (304, "e1c4c8e91a6b2d0d"),
    "map-halfcauchy": (304, "f8c6a04c7ad2ef01"),
    "map-halft": (338, "62f827b3b0575446"),
    "map-lognormal": (305, "e6fbafc27ac150bb"),
    "map-uniform": (304, "cface3104c6a031c"),
    "map-fixed": (307, "728086041d794168"),
}
VERSION_3 = {
    "no-borrowing": (419, "c1b227c17f86feef"),
    "normal": (460, "86e3834703d9bf46"),
    "elicit-interval": (462, "6a59b391e0696fe2"),
    "elicit-quantiles": (555, "da59a98cb67330fc"),
    "mixture": (475, "52e7d77c03716cc7"),
    "commensurate": (469, "58e3273b88cc2688"),
    "commensurate-discrete": (481, "6dfc672f40ba80e9"),
    "commensurate-gamma": (488, "9193d1a416c7174e"),
    "commensurate-lognormal": (464, "7fdd13896c5f6ef5"),
    "commensurate-halfnormal": (463, "96376f40a18b42cd"),
    "commensurate-halfcauchy": (463, "09bef894d0ba10aa"),
    "power-fixed": (468, "6fa7b9d872b89358"),
    "power-beta": (511, "e86eee07692ee945"),
    "map": (481, "e3fb2e1483428594"),
    "map-halfcauchy": (481, "19c0ec4b798484d3"),
    "map-halft": (515, "bc38dc61f0acd21e"),
    "map-lognormal": (482, "663bccca2e4c76ae"),
    "map-uniform": (481, "0c77111e13a8ce30"),
    "map-fixed": (484, "f0344fa7f7c6021d"),
    "commensurate-halft": (489, "c7901fe21792fa05"),
    "commensurate-exponential": (463, "b78e2b1434e2d997"),
    "commensurate-uniform": (463, "ea14faa27cd460ba"),
    "map-exponential": (481, "18e53d74a6d4b5e5"),
    "power-studies": (497, "c095356bac920ac3"),
}
RELEASED = {1: VERSION_1, 2: VERSION_2, 3: VERSION_3}
"""By version and model: how many vectors it has, and a digest of their ids and inputs. New vectors go after them."""


@pytest.mark.parametrize(
    ("version", "model"), [(version, model) for version in RELEASED for model in RELEASED[version]]
)
def test_released_vectors_never_change(version, model):
    count, digest = RELEASED[version][model]
    released = lx.vectors(model, "everything", version=version)
    content = [(vector.id, sorted(vector.inputs.items())) for vector in released]
    assert len(content) == count and lx.vectors(model, "everything")[:count] == released
    assert hashlib.sha256(repr(content).encode()).hexdigest()[:16] == digest


def test_the_vectors_of_two_judgements_come_first_and_never_change():
    content = [(vector.id, sorted(vector.inputs.items())) for vector in lx.vectors("elicit-quantiles", "everything")]
    assert hashlib.sha256(repr(content[:463]).encode()).hexdigest()[:16] == "3af0a34654e9caef"
    assert all(("judgements." in name) == ("prior_hr_3" in dict(inputs)) for name, inputs in content)


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_the_tiers(cli, model):
    ordinary, every = lx.vectors(model), lx.vectors(model, "all")
    assert len(ordinary) >= 50 and all(abs(x) < 1e4 for vector in ordinary for x in vector.inputs.values())
    assert len({vector.id for vector in every}) == len(every) and all(vector.purpose for vector in every)
    for tier in ("ordinary", "hard", "all"):
        header = cli(f"vectors {model} --tier {tier}").out.splitlines()[0]
        assert {"id", "trial_loghr", "target_power", "trial_allocation"} <= set(header.split(","))
        assert "_var" not in header and "trial_events" not in header


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_the_answers_are_the_oracles_at_the_doubles(cli, model):
    outputs = ["sd", "lower", "log_prob_above", "hr_mean"] if model in FINITE else ["prob_below"]
    answers = csv.DictReader(
        io.StringIO(cli(f"vectors {model} --tier all --answers --outputs {','.join(outputs)}").out)
    )
    for vector, row in list(zip(lx.vectors(model, "all"), answers, strict=True))[:: 1 if model in FINITE else 4]:
        try:
            expected = oracle.evaluate(model, vector.inputs, outputs, digits=22)
        except NotImplementedError:  # A flat part inside a mixture: tested as a limit instead.
            assert 0 in [vector.inputs.get(name) for name in ("precision_1", "precision", "discount", "discount_1")]
            continue
        assert {name: float(row[name]) for name in outputs} == {name: float(x) for name, x in expected.items()}, (
            vector.id
        )


def values_by_input(vectors):
    values = {}
    for vector in vectors:
        for name, value in vector.inputs.items():
            values.setdefault(name if name in ("prior_hr_1", "prior_hr_2") else split_index(name)[0], set()).add(value)
    return values


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_every_input_of_every_model_varies(model):
    values = values_by_input(lx.vectors(model, "everything"))
    signs = {name for name in MODELS[model].inputs if "_sign" in name}
    assert {name for name in MODELS[model].inputs if len(values.get(name, ())) < 4} == {"benefit", "spending", *signs}
    assert all(values[name] == {-1, 1} for name in signs)
    assert len(values["spending"]) == 3
    assert values["benefit"] == {"below", "above"}
    assert all(len(seen) >= 8 for seen in values_by_input(lx.vectors(model)).values())


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_the_other_forms_are_legal_and_have_ids_of_their_own(model):
    every = lx.vectors(model, "everything")
    assert len({vector.id for vector in every}) == len(every)
    for vector in lx.vectors(model, "forms"):
        assert 0 <= lx.evaluate(model, "prob_below", **vector.inputs)["prob_below"] <= 1


def test_what_is_left_out_is_left_out_in_every_form():
    names = values_by_input(lx.vectors("commensurate", "all+forms", ["trial", "robustification"]))
    assert "hist_hr" in names and not [name for name in names if name.startswith(("trial", "vague", "borrow"))]


def test_the_version_of_some_ids():
    for without in ([], ["trial"], ["trial", "robustification"]):
        first = [vector.id for vector in lx.vectors("mixture", "all", without, version=1)]
        assert version_of("mixture", [*first, "a typing error"]) == 1
        for version in (2, 3):
            added = lx.vectors("mixture", "all+forms", without, version)[
                len(lx.vectors("mixture", "all+forms", without, version - 1)) :
            ]
            assert {version_of("mixture", [first[0], vector.id]) for vector in added} == {version}
    with pytest.raises(lx.InputError, match="version = 4"):
        lx.vectors("mixture", version=4)


def test_the_columns_are_the_vectors_own_and_the_usual_ones(cli):
    released = (EXAMPLES / "results.csv").read_text().splitlines()
    printed = cli("vectors commensurate --vectors-version 1").out.splitlines()
    assert all(whole.startswith(inputs + ",") for whole, inputs in zip(released, printed, strict=True))
    assert "prior_sd_12" in as_cases(MODELS["mixture"], lx.vectors("mixture", "hard")).inputs
    assert "borrow_weight" in as_cases(MODELS["mixture"], lx.vectors("mixture")[:1]).inputs


def altered(model, change):
    return lambda **case: foreign.RIGHT[model](**change(case))


def without(*parts):
    return lambda case: {name: value for name, value in case.items() if not any(part in name for part in parts)}


@pytest.mark.parametrize(
    ("model", "tier", "change"),
    [
        ("normal", "ordinary", without("target_power")),
        ("normal", "ordinary", without("trial_allocation")),
        ("commensurate", "ordinary", lambda case: case | {"precision": max(case["precision"], 1)}),
        ("mixture", "ordinary", lambda case: {"prior_weight_2": 0.1, "prior_mean_2": 0.0, "prior_sd_2": 1.0} | case),
        ("mixture", "hard", without("_12")),
        ("normal", "forms", without("_hr_2", "_prob_2")),
        ("normal", "forms", without("trial_level")),
        ("commensurate", "forms", without("hist_level")),
        ("commensurate", "forms", without("hist_allocation")),
        ("normal", "forms", lambda case: case | {"trial_sign": -1.0}),
        ("normal", "forms", lambda case: {n: max(x, 1e-16) if n.endswith("_p") else x for n, x in case.items()}),
    ],
)
def test_a_program_that_misreads_an_input_fails(model, tier, change):
    outputs = "mean,events_needed" if model == "normal" else "mean"
    assert lx.validate(model, foreign.RIGHT[model], tier=tier, outputs=outputs).counts["wrong"] == 0
    assert lx.validate(model, altered(model, change), tier=tier, outputs=outputs).counts["wrong"] > 0


@pytest.mark.parametrize("model", ["commensurate", "mixture", "map"])
def test_the_careful_program_passes_in_the_other_forms(model):
    lx.assert_valid(model, foreign.RIGHT[model], tier="forms")


def test_the_search_varies_the_design_and_the_forms():
    def is_unusual(case):
        return "prior_sd_5" in case and case["target_power"] > 0.8 and case["trial_allocation"] < 0.5

    unshrunk = settings(phases=[Phase.generate], derandomize=True, max_examples=500)
    assert find(cases_of(MODELS["mixture"], most_groups=12), is_unusual, settings=unshrunk)
    assert find(cases_of(MODELS["commensurate"], forms=True), lambda case: "hist_hr_lower" in case, settings=unshrunk)


RELEASED_EXAMPLES = {
    "base_r.R": "45e17fa0c28191c4",
    "scipy_adapter.py": "478d793bad2bbcc9",
    "results.csv": "d5c4a1a33993fab2",
}
"""Digests of the examples of 0.1.0. Users have copied them, so they must pass as they are."""


def released_example(name):
    assert hashlib.sha256((EXAMPLES / name).read_text().encode()).hexdigest()[:16] == RELEASED_EXAMPLES[name]
    return EXAMPLES / name


def test_the_released_scipy_adapter_and_results_file_still_pass():
    lx.assert_valid("mixture", f"{released_example('scipy_adapter.py')}:mixture", tier="all")
    lx.assert_valid("commensurate", file=released_example("results.csv"), tier="ordinary")


@pytest.mark.skipif(not (shutil.which("Rscript") or os.environ.get("CI")), reason="R is not installed")
def test_the_released_r_adapter_still_passes():
    lx.assert_valid("commensurate", command=shlex.join(["Rscript", str(released_example("base_r.R"))]))


def test_judging_a_file_builds_no_tier_that_it_does_not_answer(cli, write, monkeypatch):
    file, tiers = write(cli("vectors normal --answers --outputs mean").out), set()
    entries = catalogue._entries
    monkeypatch.setattr(catalogue, "_entries", lambda model, group: tiers.add(group.tier) or entries(model, group))
    assert lx.validate("normal", file=file).passed
    assert tiers == {"ordinary"}
    assert "missing rows" in lx.validate("normal", file=file, tier="all").problems[0]
