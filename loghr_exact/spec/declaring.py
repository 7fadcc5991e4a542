"""What the declaration of an output says: what it needs, its kind of number, its flip and its place in a report."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import Any, Literal, NamedTuple

from ..engine.mixture import Mixture
from ..numeric.ops import Num
from .analysis import Analysis
from .forms import JUDGEMENT, OVERALL
from .layout import Layout

Compute = Callable[..., Num | None]
ANY_NUMBER, NOT_NEGATIVE, NOT_POSITIVE, ZERO_TO_ONE = (-math.inf, math.inf), (0, math.inf), (-math.inf, 0), (0, 1)
_NODES_OF_A_LOOK = 256
SEARCH: dict[str, Any] = {"shown": "request", "searched": True, "cost": 256}


class Need(NamedTuple):
    what: str
    is_met: Callable[[Layout], bool]


ESTIMATE = Need("a trial estimate", lambda layout: layout.has_estimate)
SPREAD = Need("the trial's se or events", lambda layout: layout.has_spread)
TRUE_HR = Need("true_hr", lambda layout: "true_hr" in layout.given)
ROBUST = Need("borrow_weight and the vague normal", lambda layout: layout.robust)
VAGUE = Need("vague_mean and vague_sd", lambda layout: layout.has_vague)
FINITE = Need("a finite mixture", lambda layout: not layout.continuous)
ONE_NORMAL = Need("a prior of one normal", lambda layout: layout.components == 1)
PROPER = Need("a proper prior", lambda layout: layout.model.name != "no-borrowing")
COMMENSURATE = Need("the model commensurate", lambda layout: layout.model.name == "commensurate")
LOOKS = Need("looks (look_events_j or look_se_j)", lambda layout: bool(layout.looks))
SIZE = Need("the trial's se or events, or looks", lambda layout: layout.has_spread or bool(layout.looks))
STATED_BARS = Need(
    "a design without spending, since spending alone fixes the boundaries", lambda layout: not layout.spends
)
CAP = Need("max_type_1_error", lambda layout: "max_type_1_error" in layout.given)
TRUTH = Need("a proper prior, or a design prior", lambda layout: PROPER.is_met(layout) or layout.has_design_prior)
STUDIES = Need("a map model", lambda layout: OVERALL in layout.model.forms)
JUDGEMENTS = Need("the model elicit-quantiles", lambda layout: layout.model.group == JUDGEMENT)


class Group(StrEnum):
    """The headings of `eval`'s table, in their order."""

    ANSWER = "Hazard ratio and decision"
    REST_OF_TRIAL = "The rest of the trial, given the data so far"
    FIT = "What the fitted normal implies for each judgement"
    LOG_SCALE = "Log hazard ratio"
    BORROWING = "Borrowing"
    CONFLICT = "The trial's estimate as the prior predicts it"
    EFFECTS = "Overall effect and studies"
    COMPONENTS = "Mixture components"
    OTHER = "Other summaries"
    DESIGN = "Design"


class Table(Enum):
    """The report's tables that have a row for each prior and a column for each output that names them."""

    PRIOR = auto()
    POSTERIOR = auto()
    CONFLICT = auto()
    ERROR_RATES = auto()
    DRIFT = auto()


class Column(NamedTuple):
    table: Table
    position: int
    heading: str
    """The report adds the true hazard ratio, if the output needs one."""


@dataclass(frozen=True, eq=False)
class Output:
    name: str
    meaning: str
    compute: Compute
    """(analysis) -> value. If the name ends in `_j`, it also takes an index from 0."""
    flipped: str | None = ""
    """The same value in the flipped analysis: an output, after `-` or `1/` if need be. "" is itself; None is none."""
    needs: tuple[Need, ...] = ()
    least_scale: Compute | None = None
    """An error is judged against the value, or against this if it is larger."""
    shown: Literal["always", "design", "looks", "spending", "fit", "request"] = "always"
    group: Group = Group.OTHER
    column: Column | None = None
    hyperparameter: str = ""
    """The continuous hyperparameter that it summarises, if any."""
    searched: bool = False
    """Whether it needs an integral or a global search even for a finite mixture."""
    over_looks: bool = False
    """Whether it is an integral where there are interim looks."""
    over_estimates: bool = False
    """Whether it is an integral over the estimate, whose posteriors serve every true effect."""
    nested: bool = False
    """Whether it is an integral, even with one look, of values that each sum over the prior."""
    by_look: bool = False
    """Whether it depends on the look that the data are at."""
    may_be_none: bool = False
    cost: int = 1
    """Roughly how many points of a grid it evaluates for a row."""
    bounds: tuple[float, float] = ANY_NUMBER
    """The range of its values, with both ends."""
    whole: bool = False
    """Whether it is a count, or 0 or 1."""
    is_log: bool = False
    """Whether it is the log of a probability or a density, and so outlives their underflow."""

    @property
    def is_probability(self) -> bool:
        """Or another share, such as a weight."""
        return self.bounds == ZERO_TO_ONE and not self.whole

    @property
    def is_log_probability(self) -> bool:
        return self.is_log and self.bounds == NOT_POSITIVE

    def numbered(self, index: int) -> "Output":
        def at_index(compute: Compute) -> Compute:
            return lambda analysis: compute(analysis, index - 1)

        return replace(
            self,
            name=self.name.removesuffix("j") + str(index),
            compute=at_index(self.compute),
            least_scale=self.least_scale and at_index(self.least_scale),
            flipped=self.flipped and self.flipped.removesuffix("j") + str(index),
        )

    def is_searched(self, layout: Layout) -> bool:
        """Whether, apart from a continuous prior, it has the promise of an integral and not that of a closed form."""
        return self.searched or self._integrates_over_looks(layout)

    def is_nested(self, layout: Layout) -> bool:
        """Whether it integrates over a continuous prior many times, as it does for the boundaries of many looks."""
        return self.nested or (self._integrates_over_looks(layout) and (self.searched or len(layout.looks) > 2))

    def _integrates_over_looks(self, layout: Layout) -> bool:
        """Under spending, even the boundaries and the decisions come from such integrals."""
        follows_spending = layout.spends and (self.by_look or SIZE in self.needs or LOOKS in self.needs)
        return len(layout.looks) > 1 and (self.over_looks or follows_spending)

    def points(self, layout: Layout) -> int:
        """Its cost for this layout."""
        return self.cost * (_NODES_OF_A_LOOK if self._integrates_over_looks(layout) else 1)

    def count(self, layout: Layout) -> int:
        """How many of a numbered output there are."""
        if LOOKS in self.needs:
            return len(layout.looks)
        return len(layout.groups) if STUDIES in self.needs or JUDGEMENTS in self.needs else layout.components


def under(group: Group, *outputs: Output) -> list[Output]:
    return [replace(output, group=group) for output in outputs]


def spread(mixture: Mixture) -> Num:
    """The sd; where that is infinite, the sd of the bulk, so that the tolerance stays finite."""
    if mixture.has_variance:
        return mixture.sd
    return mixture.outline[0].sd if mixture.is_proper else mixture.ops.zero


def location(name: str, meaning: str, compute: Compute, flipped: str | None = "", **options: Any) -> Output:
    options.setdefault("least_scale", lambda a: spread(a.current))
    return Output(name, meaning, compute, f"-{name}" if flipped == "" else flipped, **options)


def ratio(name: str, meaning: str, log: Compute, flipped: str | None, **options: Any) -> Output:
    def compute(analysis: Analysis, *index: int) -> Num | None:
        value = log(analysis, *index)
        return None if value is None else analysis.ops.hazard_ratio(value)

    return Output(name, meaning, compute, flipped, bounds=NOT_NEGATIVE, **options)


def size(name: str, meaning: str, compute: Compute, flipped: str | None = "", **options: Any) -> Output:
    return Output(name, meaning, compute, flipped, bounds=NOT_NEGATIVE, **options)


def probability(name: str, meaning: str, compute: Compute, flipped: str | None = "", **options: Any) -> Output:
    return Output(name, meaning, compute, flipped, bounds=ZERO_TO_ONE, **options)
