"""The prover: it accepts the rules that it states, and refuses what is false."""

import math
import random
from contextlib import suppress
from itertools import combinations, product

import pytest
import sympy as sp
from loghr_exact.derivations import designs, plans
from loghr_exact.derivations.functions import norm_pdf
from loghr_exact.derivations.outputs import DEFINITIONS

from loghr_exact.audit.exact_algebra import ONE, Algebra
from loghr_exact.audit.identities import Recorded, identities
from loghr_exact.audit.proved_cases import examples, pairwise_choices
from loghr_exact.recording.terms import ARITHMETIC, in_order
from loghr_exact.spec.inputs import split_index
from loghr_exact.spec.selection import applicable, find_output


def _laws(a):
    x, p, q, u = a.new("x"), a.new("p", positive=True), a.new("q", positive=True), a.variable("u")
    either, bell, score = a.condition(), a.norm_pdf(u), a.variable("score")
    true = [
        (a.exp(x + a.log(p) / 2), a.exp(x) * a.sqrt(p)),
        (a.exp(x - q) * a.exp(q), a.exp(x)),
        (a.sqrt(p * p * (p + q)) * a.sqrt(p + q), p * (p + q)),
        (a.norm_cdf(x / a.sqrt(p)) + a.norm_cdf(-x * a.sqrt(p) / p), ONE),
        (a.norm_cdf(-a.norm_ppf(q)), ONE - q),
        (either * a.norm_cdf(x) + (ONE - either) * a.norm_cdf(-x), a.norm_cdf((either * 2 - 1) * x)),
        (
            a.integral("u", p * bell * a.norm_cdf(-u)),
            p * (a.integral("u", bell) - a.integral("u", bell * a.norm_cdf(u))),
        ),
        (a.derivative(a.norm_cdf(u * p), "u"), p * a.norm_pdf(u * p)),
        (a.smaller(p / (p + q), ONE), p / (p + q)),
        (a.larger(x, p), -a.smaller(-p, -x)),
        (a.integral("score", (x + p * score) ** 2 * a.norm_pdf(score)), x * x + p * p),
    ]
    false = [
        (a.sqrt(x * x), x),
        (a.sqrt((p - q) * (p - q)), p - q),
        (a.log(p + q), a.log(p) + a.log(q)),
        (a.exp(p + q), a.exp(p) + a.exp(q)),
        (a.norm_cdf(x), a.norm_cdf(-x)),
        (either * x, x),
        (a.integral("u", u * bell), u * a.integral("u", bell)),
        (a.smaller(p / q, ONE), p / q),
        (a.smaller(p, q), a.larger(p, q)),
        (a.integral("score", score**4 * a.norm_pdf(score)), ONE * 0),
        (a.integral("score", a.exp(score) * a.norm_pdf(score)), a.exp(score)),
    ]
    return true, false


def test_the_algebra_knows_its_rules_and_no_false_ones():
    algebra = Algebra()
    true, false = _laws(algebra)
    assert [algebra.equal(*pair) for pair in true] == [True] * len(true)
    assert [algebra.equal(*pair) for pair in false] == [False] * len(false)


def test_only_positive_factors_keep_a_sign():
    a = Algebra()
    x, y, p = a.new("x"), a.new("y"), a.new("p", positive=True)
    assert a.have_same_sign(a.smaller(x * p, y), a.smaller(x, y))
    for other in (a.smaller(x * y, y), a.smaller(-x, y), a.larger(x, y), x):
        assert not a.have_same_sign(other, a.smaller(x, y))


def test_every_two_choices_meet():
    settings = {"first": "abc", "second": "de", "third": "fgh", "fourth": "ij"}
    ways = list(pairwise_choices(settings))
    for one, other in combinations(settings.values(), 2):
        assert all(any(a in way and b in way for way in ways) for a, b in product(one, other))
    assert len(ways) < 12


@pytest.mark.parametrize(
    ("output", "part", "false"),
    [
        ("power", "going_on", lambda s, look: (look.success, look.futility or sp.oo)),
        ("type_1_error", "going_on", lambda s, look: (look.success, look.futility or sp.oo)),
        ("critical_loghr", "Largest", designs.Smallest),
        ("events_needed", "_power", designs._type_1_error),
        ("calibrated_weight", "_type_1_error", designs._power),
        ("calibrated_success_prob", "_type_1_error", designs._power),
        ("success_prob_needed", "_type_1_error", designs._power),
        ("critical_loghr", "_spent_by", lambda s, plan, look, var: s.given["max_type_1_error"] / (len(plan) - look)),
        ("critical_loghr", "variances", plans.planned_variances),
        ("futility_loghr_1", "for_new_data", lambda look, data: look),
        ("futility", "AnyOf", lambda parts: parts[0]),
        ("mse", "norm_pdf", lambda score: 2 * norm_pdf(score)),
    ],
)
def test_a_false_definition_is_not_proved_with_benefit_above(monkeypatch, output, part, false):
    """The first three are what holds with benefit below."""
    monkeypatch.setattr(plans if hasattr(plans, part) else designs, part, false)
    recorded = (Recorded(example) for example in examples() if "benefit above" in example.name)
    asked = (
        each
        for each in recorded
        if each.example.covers(split_index(output)[0]) and find_output(output) in applicable(each.layout)
    )
    assert not all(each.is_proved(output) for each in asked if each.term(output) is not None)


def _changed(term, step, operation):
    """The term with another operation at one step."""
    recorder, new = term.graph, {}
    for old in in_order([term]):
        arguments = [new[argument] for argument in old.arguments]
        new[old] = recorder._term(operation if old is step else old.operation, *arguments, detail=old.detail)
    return new[term]


@pytest.mark.parametrize("name", ["mixture of 1, robust, with a trial", "mixture of 2", "power-beta, with a trial"])
def test_no_change_of_one_operation_that_moves_the_value_is_proved(name):
    (example,) = (example for example in examples() if example.name == name)
    recorded, draw, moved = Recorded(example), random.Random(1), 0
    binary = sorted(set(ARITHMETIC) - {"negate", "abs"})
    for output in applicable(recorded.layout):
        if output.searched or not example.covers(split_index(output.name)[0]) or recorded.term(output.name) is None:
            continue
        term = recorded.term(output.name)
        steps = [step for step in in_order([term]) if step.operation in binary]
        for step in draw.sample(steps, min(len(steps), 2)):
            wrong = _changed(term, step, draw.choice([other for other in binary if other != step.operation]))
            if 1e-6 * abs(float(term)) < abs(float(wrong) - float(term)) < math.inf and float(wrong) != 0:
                moved += 1
                with suppress(ZeroDivisionError):  # The change may have made a divisor 0, which proves nothing.
                    assert not recorded._new_comparison().is_defined_by(wrong, recorded.definition(output.name))
    assert moved > 5


def test_an_output_without_a_proof_fails_the_audit(monkeypatch):
    monkeypatch.setattr("loghr_exact.audit.identities.examples", lambda: [next(examples())])
    *_, models, outputs = identities()
    assert not models.holds() and "map" in models.statement
    assert not outputs.holds() and "borrow_prob" in outputs.statement
    assert "borrow_prob" in DEFINITIONS
