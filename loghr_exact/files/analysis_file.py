"""The TOML file that describes an analysis: the trial, the history, the settings and the priors to compare."""

import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, within
from ..evaluation.exact import Case, read_input
from ..numeric.given import Given
from ..objects.estimate import Estimate
from ..spec.forms import DESIGN_SETTINGS, HISTORY, SETTINGS, STUDY, TRIAL
from ..spec.layout import find_model
from ..spec.spelling import unknown_name
from .regression import read_estimate, read_estimates
from .sources import mixture_inputs, study_inputs
from .storage import PathLike, checksum, decode, read_bytes
from .typed import parse_estimate

FORMAT = 1
MOST_PRIORS = 20
NO_BORROWING, POOLING = "No borrowing", "Pooling"
"""The references that every report adds."""
_TOP_KEYS = "format", "title", "treatment", "control", "trial", "history", "studies", "settings", "priors"
_NUMBER_KEYS = "loghr", "hr", "lower", "upper", "level", "se", "var", "events", "allocation"
_SOURCE_KEYS = "label", "text", "file", "term", "sheet"


class Source(NamedTuple):
    label: str
    reported: Estimate
    origin: str
    flipped: bool = False
    """Whether it was reported as control over treatment."""

    @property
    def estimate(self) -> Estimate:
        """As treatment over control."""
        return self.reported.flip() if self.flipped else self.reported


class Prior(NamedTuple):
    name: str
    model: str
    own: dict[str, Given]
    """What the file says of this prior."""
    inputs: dict[str, Given]
    """Those, with the history, the trial and the settings."""
    flipped: bool = False
    """Whether its file has control over treatment. `own` is then already turned round."""


@dataclass
class Plan:
    title: str
    treatment: str
    control: str
    trial: Source
    past: list[Source]
    settings: dict[str, Given]
    priors: list[Prior] = field(default_factory=list)
    checksums: dict[Path, str] = field(default_factory=dict)

    @property
    def benefit_is_above(self) -> bool:
        return read_input("benefit", self.settings.get("benefit", "below")) == read_input("benefit", "above")


def _table(value: object, keys: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError("is missing" if value is None else "must be a table of keys and values")
    for key in value.keys() - keys if keys else ():
        raise unknown_name("a key here", key, keys or ())
    return dict(value)


def _text(table: dict[str, Any], key: str, default: str | None = None) -> Any:
    value = table.pop(key, default)
    if not isinstance(value, str | None):
        raise InputError(f"{key} = {value}: must be text in quotes")
    return value


def _flip(table: dict[str, Any]) -> bool:
    value = table.pop("flip", False)
    if not isinstance(value, bool):
        raise InputError(f"flip = {value}: must be true or false, without quotes")
    return value


def _tables(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


class _Reader:
    def __init__(self, path: Path, data: bytes) -> None:
        self.folder = path.parent
        self.checksums = {path: checksum(data)}

    def file(self, name: str) -> Path:
        """A file that the analysis names, relative to the analysis."""
        path = self.folder / name
        self.checksums[path] = checksum(read_bytes(path))
        return path

    def sources(self, value: object, default_label: str, all_rows: bool = False) -> list[Source]:
        table = _table(value, (*_SOURCE_KEYS, *_NUMBER_KEYS, "flip"))
        flipped = _flip(table)
        return [source._replace(flipped=flipped) for source in self._reported(table, default_label, all_rows)]

    def _reported(self, table: dict[str, Any], default_label: str, all_rows: bool) -> list[Source]:
        label, text, name, term, sheet = (_text(table, key) for key in _SOURCE_KEYS)
        label = label or default_label
        if sum(map(bool, (text, name, table))) != 1 or ((term or sheet) and not name):
            raise InputError("give one of: text; file, with its term; or numbers, such as loghr and se")
        if text:
            return [Source(label, parse_estimate(text), text)]
        if name and all_rows and term is None:
            rows = enumerate(read_estimates(self.file(name), sheet=sheet), 1)
            return [Source(f"{label}.{j}", estimate, f"{name}, row {j}") for j, estimate in rows]
        if name:
            origin = name + f", term {term}" * bool(term)
            return [Source(label, read_estimate(self.file(name), term, sheet=sheet), origin)]
        if "hr" in table and "loghr" not in table:
            return [Source(label, Estimate.from_hr(**table), "typed")]
        if "loghr" not in table or table.keys() & {"hr", "lower", "upper", "level"}:
            raise InputError("give loghr with se, var or events; or hr with lower and upper")
        return [Source(label, Estimate(**table), "typed")]

    def prior(self, value: object, plan: Plan) -> Prior:
        own = _table(value)
        model = find_model(_text(own, "model") or "")
        name, mixture = _text(own, "name", model.name), _text(own, "file")
        if (flipped := _flip(own)) and not mixture:
            raise InputError("flip applies to a prior's file; put it in [history] or [[studies]] to flip those")
        if shared := own.keys() & {*TRIAL.names(), *SETTINGS}:
            raise InputError(f"{min(shared)} belongs in [trial] or [settings], since all priors share it")
        if planned := [key for key in own if key.startswith("look_") or key in DESIGN_SETTINGS]:
            raise InputError(f"{planned[0]} is not an input of a prior: use it with `loghr-exact eval`")
        if mixture:  # [settings] overrides the file's unit_sd.
            from_file = mixture_inputs(self.file(mixture), flipped)
            own = {key: x for key, x in from_file.items() if key not in plan.settings} | own
        past: dict[str, Given] = {}
        if HISTORY in model.forms and own.keys().isdisjoint(HISTORY.names()):
            if len(plan.past) != 1:
                raise InputError(f"{model.name} needs one [history], or its own hist_mean and hist_sd")
            past = plan.past[0].estimate.as_inputs(HISTORY)
        elif STUDY in model.group and not any(key.startswith("study_") for key in own):
            past = study_inputs(source.estimate for source in plan.past)
        inputs = past | own | plan.trial.estimate.as_inputs(TRIAL) | plan.settings
        if Case.read(model.name, inputs).layout.has_vague and "borrow_weight" not in own:
            raise InputError("borrow_weight is missing")
        return Prior(name, model.name, own, inputs, flipped)

    def plan(self, text: str) -> Plan:
        try:
            content = _table(tomllib.loads(text, parse_float=Decimal), _TOP_KEYS)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}") from None
        if content.get("format", FORMAT) != FORMAT:
            raise InputError(f"format = {content['format']}: this version reads format {FORMAT}")
        with within("[trial]"):
            (trial,) = self.sources(content.get("trial"), "Current trial")
        with within("[history]"):
            past = self.sources(content["history"], "History") if "history" in content else []
        for j, study in enumerate(_tables(content.get("studies")), 1):
            with within(f"[[studies]] {j}"):
                past += self.sources(study, f"Study {j}", all_rows=True)
        with within("[settings]"):
            settings = _table(content.get("settings", {}), SETTINGS)
            for name, value in settings.items():
                read_input(name, value)
        words = [
            _text(content, *pair)
            for pair in (("title", "Borrowing analysis"), ("treatment", "treatment"), ("control", "control"))
        ]
        plan = Plan(words[0], words[1], words[2], trial, past, settings, checksums=self.checksums)
        if not 1 <= len(priors := _tables(content.get("priors"))) <= MOST_PRIORS:
            raise InputError(f"there are {len(priors)} [[priors]]: give from 1 to {MOST_PRIORS}")
        for j, prior in enumerate(priors, 1):
            with within(f"[[priors]] {j}"):
                plan.priors.append(self.prior(prior, plan))
                if plan.priors[-1].name in (NO_BORROWING, POOLING, *(other.name for other in plan.priors[:-1])):
                    raise InputError(f"the name {plan.priors[-1].name} is taken; give each prior its own name")
        return plan


def read_analysis(path: PathLike) -> Plan:
    data = read_bytes(path)
    with within(str(path)):
        return _Reader(Path(path), data).plan(decode(data))
