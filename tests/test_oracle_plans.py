"""The oracle's spending boundaries and chances of stopping, against figures from gsDesign, rpact and gsbDesign."""

import json
from pathlib import Path

import oracle
import pytest

CASES = json.loads((Path(__file__).parent / "cases" / "peers" / "plans.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_oracle_agrees_with_the_peers(case):
    found = oracle.evaluate(case["model"], case["inputs"], list(case["expected"]), digits=10)
    for name, value in case["expected"].items():
        assert abs(float(found[name]) - float(value)) <= float(case["tolerance"]), name
