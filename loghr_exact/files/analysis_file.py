"""The TOML file that describes an analysis: the trial and its looks, the history, the settings and the priors."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple

from ..errors import InputError, renaming, within
from ..evaluation.exact import Case, read_input
from ..numeric.given import Given
from ..numeric.settle import at_first_precision
from ..spec.forms import CRITERION, DESIGN_SETTINGS, HISTORY, SETTINGS, STUDY, TRIAL
from ..spec.inputs import split_index
from ..spec.layout import find_model
from ..spec.models import Model
from . import experts
from .analysis_sources import (
    FILE_OPTIONS,
    SIZE_KEYS,
    SOURCE_KEYS,
    Panel,
    Source,
    Studies,
    Table,
    as_table,
    read_sources,
    read_studies,
    take_file_name,
    take_flip,
    take_panel,
    take_text,
)
from .sources import mixture_inputs, study_inputs
from .storage import PathLike, checksum, decode, read_bytes

FORMAT = 1
MOST_PRIORS = 20
MOST_TRUE_HRS = 12
NO_BORROWING, POOLING = "No borrowing", "Pooling"
"""The references that every report adds."""
_TOP_KEYS = "format", "title", "treatment", "control", "trial", "looks", "history", "studies", "settings", "priors"
_TOML_HINT = 'Write one key = value a line, with words in quotes (benefit = "above") and a point in decimals (0.8)'
_LOOK_KEYS = "events", "se", "success_prob", "futility_prob", "futility_hr", "futility_predictive", "observed_events"
_FURTHER_CRITERION = [form.name + "_j" for form in CRITERION]


class Prior(NamedTuple):
    name: str
    model: str
    own: dict[str, Given]
    """What the file says of this prior."""
    inputs: dict[str, Given]
    """Those, with the history, the trial, the looks and the settings."""
    flipped: bool = False
    """Whether its file has control over treatment. `own` is then already turned round."""
    rationale: str = ""
    sources: tuple[str, ...] = ()
    """The labels of the history or studies that it takes from the file's sources."""
    own_studies: Sequence[Source] = ()
    """Those of its own file of studies, which it takes in place of the analysis's."""
    panel: Panel | None = None


@dataclass
class Plan:
    title: str
    treatment: str
    control: str
    trial: Source | None
    """None before the trial has an estimate."""
    past: list[Source]
    shared: dict[str, Given]
    """The inputs that all priors have: the trial, its looks and the settings."""
    trial_rationale: str = ""
    priors: list[Prior] = field(default_factory=list)
    """The first is the primary one."""
    checksums: dict[Path, str] = field(default_factory=dict)
    true_hrs: list[Given] = field(default_factory=list)
    """The trial is sized for the first, which is also in `shared`."""

    def __post_init__(self) -> None:
        self.unborrowed = Case.read("no-borrowing", self.shared)
        self.looks = self.unborrowed.layout.looks
        self.spends = self.unborrowed.layout.spends
        self.place = at_first_precision(lambda ops: self.unborrowed.analysis(ops).place)

    @property
    def stage(self) -> Literal["design", "interim", "final"]:
        """Data between looks, or whose look is in doubt, count as an interim."""
        if self.trial is None:
            return "design"
        return "interim" if self.place.look < len(self.looks) else "final"

    @property
    def goes_on(self) -> bool:
        """Whether there are data, and it is known which looks are still to come."""
        return self.stage == "interim" and self.place.passed < len(self.looks) and not self.place.near

    @property
    def earlier_looks(self) -> range:
        """Those before the data, from 1."""
        first_not_earlier = self.place.look or min(self.place.near, default=self.place.passed + 1)
        return range(1, first_not_earlier) if self.trial else range(0)

    @property
    def probability_of_benefit(self) -> str:
        return "prob_above" if self.benefit_is_above else "prob_below"

    @property
    def benefit_is_above(self) -> bool:
        return read_input("benefit", self.shared.get("benefit", "below")) == read_input("benefit", "above")


def _tables(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _true_hrs(settings: object) -> list[Given]:
    given = as_table(settings).get("true_hr")
    if given is None:
        return []
    ratios = given if isinstance(given, list) else [given]
    if not 1 <= len(ratios) <= MOST_TRUE_HRS:
        raise InputError(f"true_hr has {len(ratios)} values: give from 1 to {MOST_TRUE_HRS}")
    for ratio in ratios:
        read_input("true_hr", ratio)
    return ratios


def _settings(value: object, true_hrs: list[Given], has_looks: bool) -> dict[str, Given]:
    further = [key for key in as_table(value) if split_index(key)[0] in _FURTHER_CRITERION and key[-1].isdigit()]
    table = as_table(value, (*SETTINGS, *DESIGN_SETTINGS, "allocation", *further))
    settings = {("trial_allocation" if key == "allocation" else key): x for key, x in table.items()}
    if true_hrs:
        settings["true_hr"] = true_hrs[0]
    if "spending" in settings and not (has_looks and "max_type_1_error" in settings):
        raise InputError("spending needs [[looks]], and max_type_1_error for them to spend")
    # Any look will do to check a spending function. The real ones are checked next, under their own heading.
    with renaming({"trial_allocation": "allocation"}):
        Case.read("no-borrowing", settings | ({"look_events_1": 100} if has_looks else {}))
    return settings


def _looks(value: object) -> dict[str, Given]:
    inputs = {}
    for j, look in enumerate(_tables(value), 1):
        with within(f"[[looks]] {j}"):
            table = as_table(look, _LOOK_KEYS)
            if ("events" in table) == ("se" in table):
                raise InputError("give either events or se")
            for key, number in table.items():
                with renaming({f"look_{key}_{j}": key}):
                    read_input(f"look_{key}_{j}", number)
                inputs[f"look_{key}_{j}"] = number
    return inputs


def _number_of_looks(looks: Mapping[str, Given]) -> int:
    return max((split_index(name)[1] or 0 for name in looks), default=0)


def _take_look(table: Table, looks: Mapping[str, Given]) -> dict[str, Given]:
    """The input for the look that `[trial]` names, if it names one."""
    if "look" not in table:
        return {}
    look, last = table.pop("look"), _number_of_looks(looks)
    if not last:
        if look == "final" or (type(look) is int and look == 1):
            return {}
        raise InputError(f"look = {look}: the file has no [[looks]], so the trial has only its final analysis")
    if look != "final" and not (type(look) is int and 0 <= look <= last):
        raise InputError(
            f'look = {look}: must be a look from 1 to {last} (without quotes), 0 between looks, or "final"'
        )
    return {"trial_look": last if look == "final" else look}


def _planned_size(table: Table, looks: Mapping[str, Given]) -> dict[str, Given]:
    """The inputs of a trial that has no estimate yet."""
    size = {key: table[key] for key in SIZE_KEYS if key in table}
    spreads = [key for key in size if key != "allocation"]
    if looks:
        last = _number_of_looks(looks)
        for key in spreads:
            final = looks.get(f"look_{key}_{last}")
            if final is None or read_input(f"trial_{key}", final) != read_input(f"trial_{key}", size.pop(key)):
                raise InputError(f"{key} differs from the last of the [[looks]], which must be the final analysis")
    elif len(spreads) != 1:
        raise InputError("give the trial's estimate; or for a design, either its events or its se")
    inputs = {f"trial_{key}": number for key, number in size.items()}
    with renaming({f"trial_{key}": key for key in size}):
        Case.read("no-borrowing", inputs)
    return inputs


def _panel_inputs(panel: Panel, model: Model, own: Table) -> Mapping[str, Given]:
    if clashes := [key for key in own if key.startswith("prior_") or key == "file"]:
        raise InputError(f"give experts or {clashes[0]}, not both: the experts make the whole informative prior")
    if model.name == "mixture":
        return experts.mixture_inputs(panel.experts, panel.pool)
    if model.name == "elicit-quantiles" and len(panel.experts) == 1:
        return experts.quantile_inputs(panel.experts[0])
    raise InputError(f"these experts do not fit the model {model.name}: they make a mixture, so leave out model")


def _discounts(past: Sequence[Studies], own: Table) -> dict[str, Given]:
    """A prior's own `discount_j` replaces that of study j."""
    discounts = {}
    of_studies = [pair for studies in past for pair in zip(studies.sources, studies.discounts(), strict=True)]
    for j, (source, discount) in enumerate(of_studies, 1):
        if (discount := own.get(f"discount_{j}", discount)) is None:
            raise InputError(
                f"{source.label} has no discount. Give discount in its [[studies]], a column discount in its file, "
                f"or discount_{j} here"
            )
        discounts[f"discount_{j}"] = discount
    return discounts


class _Reader:
    def __init__(self, path: Path, data: bytes) -> None:
        self.folder = path.parent
        self.checksums = {path: checksum(data)}
        self.past: list[Studies] = []

    def file(self, name: str) -> Path:
        """A file that the analysis names, relative to the analysis."""
        path = self.folder / name
        self.checksums[path] = checksum(read_bytes(path))
        return path

    def trial(
        self, table: Table, looks: Mapping[str, Given], allocation: Given | None
    ) -> tuple[Source | None, dict[str, Given]]:
        if allocation is not None and "allocation" in table:
            raise InputError("allocation is also in [settings]: give it once")
        names_look, look = "look" in table, _take_look(table, looks)
        if table.keys() <= {"label", "rationale", *SIZE_KEYS}:
            if names_look:
                raise InputError("look says which look the data are at: give the trial's estimate too, or leave it out")
            return None, _planned_size(table, looks)
        if allocation is not None and "events" in table:
            # The variance is the same whichever arm has this share, so a flip does not matter here.
            table = table | {"allocation": allocation}
        (trial,) = read_sources(table, "Current trial", self.file)
        return trial, trial.estimate.as_inputs(TRIAL) | look

    def own_studies(self, own: Table, model: Model) -> Studies:
        """From a prior's `studies` and the options of that file."""
        if STUDY not in model.group:
            raise InputError(f"studies does not apply. {model.what_it_takes}")
        if typed := [key for key in own if key.startswith("study_")]:
            raise InputError(f"give studies or {typed[0]}, not both")
        options = {key: own.pop(key) for key in FILE_OPTIONS if key in own}
        return read_studies({"file": take_file_name(own, "studies")} | options, "Study", self.file)

    def prior(self, value: object, plan: Plan) -> Prior:
        own = as_table(value)
        panel = take_panel(own, self.file) if "experts" in own else None
        model = find_model(take_text(own, "model", "mixture" if panel else ""))
        name, rationale = take_text(own, "name", "Experts" if panel else model.name), take_text(own, "rationale")
        if panel:
            own |= _panel_inputs(panel, model, own)
        elif "pool" in own:
            raise InputError('pool says how to combine experts, so it needs experts = "FILE"')
        own_studies = self.own_studies(own, model) if "studies" in own else None
        mixture = take_text(own, "file")
        if (flipped := take_flip(own)) and not mixture:
            raise InputError("flip applies to a prior's file; put it in [history] or [[studies]] to flip those")
        if planned := [key for key in own if key.startswith("look_")]:
            raise InputError(f"{planned[0]} belongs in [[looks]], since all priors share them")
        if shared := (own.keys() - {"success_prob"}) & {
            *TRIAL.names(),
            "trial_look",
            *SETTINGS,
            *DESIGN_SETTINGS,
            *plan.shared,
        }:
            raise InputError(f"{min(shared)} belongs in [trial] or [settings], since all priors share it")
        if "success_prob" in own and f"look_success_prob_{len(plan.looks)}" in plan.shared:
            raise InputError(
                "success_prob would not apply to the final analysis, since the last of the [[looks]] has its own. "
                "Move that one to [settings]"
            )
        if "success_prob" in own and plan.spends:
            raise InputError("give spending or success_prob, not both: the spending function sets each prior's bars")
        if mixture:  # [settings] overrides the file's unit_sd.
            from_file = mixture_inputs(self.file(mixture), flipped)
            own = {key: x for key, x in from_file.items() if key not in plan.shared} | own
        past: dict[str, Given] = {}
        taken = own_studies.sources if own_studies else plan.past
        if HISTORY in model.forms and own.keys().isdisjoint(HISTORY.names()):
            if len(plan.past) != 1:
                raise InputError(f"{model.name} needs one [history], or its own hist_mean and hist_sd")
            past = plan.past[0].estimate.as_inputs(HISTORY)
        elif STUDY in model.group and not any(key.startswith("study_") for key in own):
            past = study_inputs(source.estimate for source in taken)
            if "discount_j" in model.inputs:
                past |= _discounts([own_studies] if own_studies else self.past, own)
        inputs = past | own | {key: x for key, x in plan.shared.items() if key not in own}
        if Case.read(model.name, inputs).layout.has_vague and "borrow_weight" not in own:
            raise InputError("borrow_weight is missing: a vague normal needs it")
        sources = tuple(source.label for source in taken) if past else ()
        return Prior(name, model.name, own, inputs, flipped, rationale, sources, taken if own_studies else (), panel)

    def plan(self, text: str) -> Plan:
        try:
            content = as_table(tomllib.loads(text, parse_float=Decimal), _TOP_KEYS)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"not valid TOML: {error}. {_TOML_HINT}") from None
        if content.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"format = {content['format']}: this version reads format {FORMAT}, written without quotes"
            )
        with within("[settings]"):
            true_hrs = _true_hrs(content.get("settings", {}))
            settings = _settings(content.get("settings", {}), true_hrs, bool(content.get("looks")))
        looks = _looks(content.get("looks"))
        with within("[trial]"):
            if "trial" not in content and not looks:
                raise InputError("is missing. Give the trial's estimate; or for a design, its events or [[looks]]")
            table = as_table(content.get("trial", {}), {*SOURCE_KEYS, "look"})
            trial, of_trial = self.trial(table, looks, settings.get("trial_allocation"))
            rationale = take_text(table, "rationale")
        with within("[history]"):
            if "history" in content:
                self.past.append(Studies(read_sources(content["history"], "History", self.file)))
        for j, study in enumerate(_tables(content.get("studies")), 1):
            with within(f"[[studies]] {j}"):
                self.past.append(read_studies(study, f"Study {j}", self.file))
        past = [source for studies in self.past for source in studies.sources]
        title = take_text(content, "title", "Borrowing analysis")
        treatment, control = (take_text(content, arm, arm) for arm in ("treatment", "control"))
        with within("[[looks]]" if looks else ""):
            shared = of_trial | looks | settings
            plan = Plan(title, treatment, control, trial, past, shared, rationale, [], self.checksums, true_hrs)
        if not 1 <= len(priors := _tables(content.get("priors"))) <= MOST_PRIORS:
            raise InputError(f"there are {len(priors)} [[priors]]: give from 1 to {MOST_PRIORS}")
        for j, prior in enumerate(priors, 1):
            with within(f"[[priors]] {j}"):
                plan.priors.append(self.prior(prior, plan))
                if plan.priors[-1].name in (NO_BORROWING, POOLING, *(other.name for other in plan.priors[:-1])):
                    raise InputError(f"the name {plan.priors[-1].name} is taken; give each prior its own name")
        is_discounted = any(studies.discount is not None for studies in self.past)
        if is_discounted and not any("discount_j" in find_model(prior.model).inputs for prior in plan.priors):
            raise InputError("[[studies]] have a discount, but no prior has the model power-studies, which uses it")
        return plan


def read_analysis(path: PathLike) -> Plan:
    data = read_bytes(path)
    with within(str(path)):
        return _Reader(Path(path), data).plan(decode(data))
