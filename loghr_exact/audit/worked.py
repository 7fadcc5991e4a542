"""The tutorials' worked examples, recomputed. docs/findings.md lists the figures that they misprint."""

import json
from collections.abc import Iterator
from decimal import Decimal, localcontext
from functools import partial
from importlib.resources import files
from typing import Any

from ..evaluation.exact import evaluate
from ..files.cells import half_unit
from .checks import Check, witness
from .stored import DECIMALS

TOPIC = "Worked examples"
_DIGITS = 40


def worked_examples() -> list[dict[str, Any]]:
    return list(json.loads(files(__package__).joinpath("worked.json").read_text(encoding="utf-8")))


def _faults(example: dict[str, Any]) -> list[str]:
    found = evaluate(example["model"], example["expected"], _DIGITS, **example["inputs"])
    with localcontext(DECIMALS, prec=_DIGITS):
        wrong = [f"{name} is not {true}" for name, true in example["expected"].items() if found[name] != +Decimal(true)]
        for name, printed in example["printed"].items():
            is_off = abs(Decimal(str(found[name])) - Decimal(printed)) > half_unit(Decimal(printed))
            if is_off != (name in example["misprinted"]):
                wrong.append(f"{name} is {found[name]}, and was printed as {printed}")
    return wrong


def checks() -> Iterator[Check]:
    statement = f"It has the reference's {_DIGITS} digits, and each printed figure but the misprints."
    for example in worked_examples():
        yield witness(TOPIC, example["id"], statement, partial(_faults, example))
