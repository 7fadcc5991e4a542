"""The tutorials' worked examples, recomputed."""

import json
from collections.abc import Iterator
from decimal import Context, Decimal
from pathlib import Path

from ..evaluation.exact import evaluate
from ..files.cells import half_unit
from .checks import NUMERICAL, Check, Misprint

TOPIC = "Worked examples"
_WORKED_FILE = Path(__file__).with_name("worked.json")
_DIGITS = 40


def checks() -> Iterator[Check | Misprint]:
    for case in json.loads(_WORKED_FILE.read_text(encoding="utf-8")):
        found = evaluate(case["model"], case["expected"], _DIGITS, **case["inputs"])
        right = all(found[name] == Context(_DIGITS).plus(Decimal(x)) for name, x in case["expected"].items())
        off = {
            name: text
            for name, text in case["printed"].items()
            if abs(Decimal(str(found[name])) - Decimal(text)) > half_unit(Decimal(text))
        }
        yield from (Misprint(case["id"], name, text, f"{found[name]:.8g}") for name, text in off.items())
        statement = f"It has the reference's {_DIGITS} digits, and each printed figure but the misprints."
        yield Check(TOPIC, case["id"], statement, NUMERICAL, right and off.keys() == set(case["misprinted"]))
