"""A MAP prior at a known heterogeneity. It is one normal, so it keeps its meta-analysis beside it."""

from collections.abc import Callable
from typing import Self

from ..engine.meta_analysis import KnownHeterogeneity, MetaAnalysis
from ..engine.mixture import Mixture
from ..errors import InputError
from ..numeric.given import spell
from .distribution import Distribution
from .recipe import Recipe


def _meta_analysis_of(prior: KnownHeterogeneity) -> MetaAnalysis:
    return prior.meta_analysis


def _unchanged(analysis: MetaAnalysis, *_: object) -> MetaAnalysis:
    return analysis


def _effect(analysis: MetaAnalysis, study: int | None) -> Mixture:
    if study is not None and study not in range(1, len(analysis.studies) + 1):
        raise InputError(f"study = {spell(study)}: must be from 1 to {len(analysis.studies)}")
    return Mixture.of(analysis.effect(None if study is None else int(study) - 1))


_COUNTERPARTS: dict[Callable[..., Mixture], Callable[..., MetaAnalysis]] = {
    Mixture.update: MetaAnalysis.update,
    Mixture.flip: MetaAnalysis.flip,
    Mixture.robustify: _unchanged,
}
"""What each step on the distribution does to its meta-analysis."""


class FixedMap(Distribution):
    """The prior of `map_prior` with a number for the heterogeneity, or its posterior."""

    _meta_analysis: Recipe[MetaAnalysis]

    def _keeping(self, meta_analysis: Recipe[MetaAnalysis] | None = None) -> Self:
        self.__dict__["_meta_analysis"] = meta_analysis or self._then(Recipe, _meta_analysis_of)
        return self

    def _next(self, function: Callable[..., Mixture], *arguments: object) -> Distribution:
        if function not in _COUNTERPARTS:
            return super()._next(function, *arguments)
        followed = self._meta_analysis._then(Recipe, _COUNTERPARTS[function], *arguments)
        return self._then(FixedMap, function, *arguments)._keeping(followed)

    def overall_effect(self) -> Distribution:
        return self._meta_analysis._then(Distribution, _effect, None)

    def study_effect(self, study: int) -> Distribution:
        return self._meta_analysis._then(Distribution, _effect, study)
