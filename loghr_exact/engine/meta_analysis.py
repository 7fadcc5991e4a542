"""A meta-analysis at one heterogeneity, where everything is normal."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..generated import kernels
from ..numeric.ops import Num, Ops
from .mixture import Mixture, Weights, total
from .parts import Normal


def widened(normal: Normal, link_var: Num) -> Normal:
    """From a study to what it says of the overall effect; or from the overall effect to a new trial's."""
    return Normal(normal.ops, normal.mean, kernels.marginal_variance(normal.ops, normal.var, link_var))


class MetaAnalysis(NamedTuple):
    overall: Normal
    """The overall effect after the studies, and before the trial."""
    link_var: Num
    studies: Sequence[Normal]
    trial: Normal | None = None

    def update(self, estimate: Normal) -> "MetaAnalysis":
        return self._replace(trial=self.trial.update(estimate) if self.trial else estimate)

    def flip(self) -> "MetaAnalysis":
        studies = [study.flip() for study in self.studies]
        return MetaAnalysis(self.overall.flip(), self.link_var, studies, self.trial and self.trial.flip())

    def effect(self, index: int | None = None) -> Normal:
        """The overall effect, with the trial as one more study; or the own effect of the study with this index."""
        overall = self.overall.update(widened(self.trial, self.link_var)) if self.trial else self.overall
        if index is None:
            return overall
        ops, study = overall.ops, self.studies[index]
        return Normal(ops, *kernels.shrunk_study(ops, overall.mean, overall.var, self.link_var, study.mean, study.var))


def pooled(ops: Ops, normals: Sequence[Normal], terms: Sequence[tuple[Num, Num]] = ()) -> Normal:
    """`terms` are what each normal adds to the two sums, if it does not count in full."""
    terms = terms or [kernels.pooling_terms(ops, normal.mean, normal.var) for normal in normals]
    mean, var = kernels.pooled_effect(ops, *map(total, zip(*terms, strict=True)))
    # No enclosure of a weighted average could show that it is exactly the mean that all its terms have.
    agree = ops.rigorous and all(ops.same(normals[0].mean, normal.mean) for normal in normals)
    return Normal(ops, normals[0].mean if agree else mean, var)


class KnownHeterogeneity(Mixture):
    """The MAP prior at a known heterogeneity: one normal, beside the meta-analysis that predicts it."""

    def __init__(self, ops: Ops, overall: Normal, heterogeneity: Num, studies: Sequence[Normal]) -> None:
        link_var = kernels.link_variance_of_sd(ops, heterogeneity)
        prior = [] if ops.holds(overall.var == math.inf) else [overall]
        effect = pooled(ops, [*prior, *(widened(study, link_var) for study in studies)])
        self.meta_analysis = MetaAnalysis(effect, link_var, studies)
        super().__init__([widened(effect, link_var)], Weights(ops, [ops.one]), [0])
