"""A finite mixture as a Stan function for its log density."""

import textwrap

from ..files.rbest import normal_rows
from .handed import Handed

_USE = """\
//
// functions {
//   #include loghr_prior.stan
// }
// model {
//   theta ~ loghr_prior();  // theta is the log hazard ratio, treatment over control
// }
"""
_DENSITY = """\
  vector[rows(weights)] terms;
  for (j in 1 : rows(weights)) {
    terms[j] = log(weights[j]) + normal_lpdf(theta | means[j], sds[j]);
  }
  return log_sum_exp(terms);
}
"""


def stan_source(prior: Handed) -> str:
    """To be included in a model's `functions` block."""
    lines = [f"// {line}" for text in (prior.what, " ".join(prior.inputs)) for line in textwrap.wrap(text, 100)]
    lines.append(_USE + "real loghr_prior_lpdf(real theta) {")
    rows = [row for row in normal_rows(prior.mixture) if row[0] > 0]
    for name, column in zip(("weights", "means", "sds"), zip(*rows, strict=True), strict=True):
        numbers = ",\n".join(f"    {number!r}" for number in column)
        lines.append(f"  vector[{len(rows)}] {name} = [\n{numbers}\n  ]';")
    return "\n".join([*lines, _DENSITY])
