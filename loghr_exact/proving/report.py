"""The verdicts, as text and as JSON."""

import json
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..errors import printable

_WIDTH = 100


@dataclass(frozen=True)
class Verdict:
    verdict: Literal["proved", "refuted", "unproved"]
    their_name: str
    reason: str | None = None
    """Why there is no proof, why their formula has no value, or what the mistake is."""
    counterexample: dict[str, float | str] | None = None
    theirs: str | None = None
    ours: str | None = None
    """The two values at the counterexample, with enough digits to differ."""
    line: int | None = None
    mistake: str | None = None
    limits: list[str] = field(default_factory=list)
    """The edges, such as `precision = 0`, at which a step of theirs is infinite, so that only its limit is proved."""

    def details(self) -> list[str]:
        lines = []
        if self.counterexample is not None:
            inputs = " ".join(f"{name}={str(value).removesuffix('.0')}" for name, value in self.counterexample.items())
            lines += [f"at {inputs}", f"yours: {self.theirs or 'no value'}; ours: {self.ours}"]
        lines += [f"It first goes wrong at line {self.line}."] if self.line else []
        return lines + ([f"{self.mistake}: {self.reason}" if self.mistake else self.reason] if self.reason else [])


@dataclass(frozen=True)
class ProofReport:
    """`passed` says whether every output is proved. Print it for the verdicts."""

    model: str
    outputs: dict[str, Verdict]
    inputs: list[str]
    """Those that may have any legal value."""
    pinned: dict[str, str]
    defaults: dict[str, str]
    """The settings that bear on an output, but that the file never mentions."""
    notes: list[str]

    @property
    def passed(self) -> bool:
        return all(one.verdict == "proved" for one in self.outputs.values())

    def __bool__(self) -> bool:
        return self.passed

    def to_dict(self) -> dict[str, Any]:
        return {"passed": self.passed, **asdict(self)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def _scope(self) -> list[str]:
        def listed(values: dict[str, str]) -> str:
            return ", ".join(f"{name}={value}" for name, value in values.items())

        lines = [f"Judged as {self.model}, for every legal {', '.join(self.inputs)}."] if self.inputs else []
        lines += [f"Only for {listed(self.pinned)}."] if self.pinned else []
        lines += [f"Only for the defaults that the file never mentions: {listed(self.defaults)}."] * bool(self.defaults)
        if limits := dict.fromkeys(edge for one in self.outputs.values() for edge in one.limits):
            lines.append(
                f"At {'; '.join(limits)}, a step of yours is infinite, so the proof is of the formula's limit. "
                "Your program may give NaN there."
            )
        return [*lines, *self.notes]

    def __str__(self) -> str:
        lines = []
        for name, one in self.outputs.items():
            lines.append(f"{one.verdict:9} {name}" + (f" (your {one.their_name})" if one.their_name != name else ""))
            lines += [part for detail in one.details() for part in _wrapped(detail, " " * 12)]
        proved = sum(one.verdict == "proved" for one in self.outputs.values())
        lines += ["", *(part for line in self._scope() for part in _wrapped(line))]
        lines.append(f"{'PASSED' if self.passed else 'FAILED'}: {proved} of {len(self.outputs)} proved.")
        return "\n".join(map(printable, lines))


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
