"""The vectors: permanent, numerous enough, and with answers that the oracle confirms."""

import csv
import hashlib
import io

import oracle
import pytest
from support import CONTINUOUS, FINITE

import loghr_exact as lx

RELEASED = {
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
"""By model: how many vectors version 1 has, and a digest of their ids and inputs. New vectors go after them."""


@pytest.mark.parametrize("model", RELEASED)
def test_released_vectors_never_change(model):
    count, digest = RELEASED[model]
    content = [(vector.id, sorted(vector.inputs.items())) for vector in lx.vectors(model, "all", version=1)]
    assert len(content) == count and lx.vectors(model, "all")[:count] == lx.vectors(model, "all", version=1)
    assert hashlib.sha256(repr(content).encode()).hexdigest()[:16] == digest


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
            assert vector.inputs["precision_1"] == 0
            continue
        assert {name: float(row[name]) for name in outputs} == {name: float(x) for name, x in expected.items()}, (
            vector.id
        )
