"""The figure of experts' judgements, with their fits and their pool."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..engine.mixture import BELOW, Mixture
from ..generated import kernels
from ..numeric.wide import Array
from ..objects import canvas
from ..objects.drawing import HAZARD_RATIO, NO_EFFECT, WIDEST_LOG_HR
from .elicitation import Elicitation, Opinion
from .figures import thresholds

_SDS_IN_VIEW = 2.5
_ONE_OF_MANY = {"color": canvas.COLOURS[0], "linewidth": 0.7, "alpha": 0.5, "marker": "o", "markersize": 2.5}
_POOL = {"color": "black", "linewidth": 2.2}


def _in_floats(opinion: Opinion) -> Mixture:
    return opinion.subject.in_floats(lambda analysis: analysis.prior)


def _points(priors: list[Mixture], low: float, high: float) -> Array:
    """Log hazard ratios across the axis, and more of them under each narrow peak."""
    narrow = [prior for prior in priors if prior.sd < (high - low) / 40]
    peaks = [prior.mean + prior.sd * np.linspace(-4, 4, 33) for prior in narrow]
    return np.unique(np.clip(np.concatenate([np.linspace(low, high, 161), *peaks]), low, high))


def fits(elicitation: Elicitation) -> Figure:
    """Each judgement is a point beside its fit's cumulative probability. With a pool, the densities stand below."""
    normals, pool = [_in_floats(fit) for fit in elicitation.fits], elicitation.pool
    judged = [np.array(expert.judgements, dtype=float).T for expert in elicitation.experts]
    seen = [normal.mean + side * _SDS_IN_VIEW * normal.sd for normal in normals for side in (-1, 1)]
    ends = np.clip([*seen, *(log for hr, _ in judged for log in np.log(hr))], -WIDEST_LOG_HR, WIDEST_LOG_HR)
    margin = 0.04 * np.ptp(ends) or 1.0
    low, high = ends.min() - margin, ends.max() + margin
    figure = canvas.new_figure(2 if pool else 1)
    cumulative, *densities = figure.axes
    cumulative.set(xscale="log", xlim=np.exp([low, high]), ylim=(-0.02, 1.02))

    def draw(name: str, prior: Mixture, logs: Array, style: dict[str, Any]) -> canvas.Entry:
        """A curve shows no markers, which are for judgements, but lends them to its entry in the legend."""
        for axes in densities:
            axes.plot(np.exp(logs), np.asarray(prior.expect(kernels.density_and_slope, logs)[0]), markevery=[], **style)
        return cumulative.plot(np.exp(logs), np.asarray(prior.tail(logs, BELOW)), markevery=[], **style)[0], name

    entries = []
    for index, (fit, normal, (hr, p)) in enumerate(zip(elicitation.fits, normals, judged, strict=True)):
        style = _ONE_OF_MANY if elicitation.has_many else canvas.line_style(index, marked=True)
        entries.append(draw(fit.name, normal, _points([normal], low, high), style))
        cumulative.plot(hr, p, **style | {"linestyle": ""}, zorder=3)
    if elicitation.has_many:
        entries = [(entries[0][0], f"Each of {len(normals)} experts")]
    if pool:
        entries.append(draw(pool.name, _in_floats(pool), _points(normals, low, high), _POOL))
    for axes, label in zip(figure.axes, ("Cumulative probability", "Density of log HR"), strict=False):
        guides = canvas.draw_guides(axes, [NO_EFFECT, thresholds([elicitation.finding.subject])])
        axes.set_ylabel(label, **canvas.TEXT)
        canvas.set_ticks(axes.xaxis)
        canvas.set_ticks(axes.yaxis)
    axes.set_xlabel(HAZARD_RATIO, **canvas.TEXT)
    canvas.end_with_legend(figure, entries + guides, 5.0 if pool else 3.0)
    return figure
