"""Programs whose mistake has no id: they must fail, and no diagnosis fits. A docstring is a description."""

import numpy as np
from scipy.special import stdtrit

from .careful import SUMMARY, Careful, implement
from .reports import DESIGN, INTERVAL, MOMENTS, TABLE, WEIGHTS

UNLISTED = []


def unlisted(model, outputs):
    def register(program):
        UNLISTED.append((model, program.__doc__, implement(program, model, outputs)))
        return program

    return register


@unlisted("no-borrowing", SUMMARY)
class StudentInterval(Careful):
    """The interval uses a t quantile with 30 degrees of freedom."""

    def limit(self, side):
        return self.mean() - side * stdtrit(30, self.tail_mass()) * self.sd()


@unlisted("normal", TABLE)
class InflatedSe(Careful):
    """The trial's se is inflated by 5%."""

    @property
    def trial_var(self):
        return 1.05**2 * super().trial_var


@unlisted("mixture", MOMENTS + INTERVAL)
class LooseQuantile(Careful):
    """Quantiles are solved to a tolerance of 1e-4 only."""

    def quantile(self, mixture, p):
        return mixture.quantile(p, tolerance=1e-4)


@unlisted("commensurate", DESIGN)
class PowerFromPosteriorSd(Careful):
    """The estimate's sampling sd is replaced by the posterior sd in the operating characteristics."""

    def sampling_sd(self):
        return np.sqrt(self.update(self.prior, self.critical).var())


@unlisted("power-fixed", SUMMARY)
class DiscountedTrial(Careful):
    """The discount is applied to the trial as well as to the history."""

    @property
    def trial_var(self):
        return super().trial_var / max(self.value("discount"), 1e-8)


@unlisted("commensurate-discrete", MOMENTS + WEIGHTS)
class TemperedEvidence(Careful):
    """The weights are updated with the square root of the marginal likelihood."""

    def log_evidence(self, prior, y=None):
        return super().log_evidence(prior, y) / 2


@unlisted("commensurate-halfnormal", SUMMARY)
class ExtraJacobian(Careful):
    """The quadrature over the link variance has one Jacobian factor too many."""

    def log_hyperprior(self, u):
        return super().log_hyperprior(u) + u / 2


@unlisted("commensurate", SUMMARY)
class SeventhDigitOfSd(Careful):
    """The reported sd is off in the seventh significant digit."""

    def sd(self):
        return super().sd() * (1 + 7e-7)


@unlisted("elicit-interval", MOMENTS)
class SeventhDigitOfZ(Careful):
    """The normal quantile behind the prior sd is off in the seventh significant digit."""

    def central_z(self, name):
        return super().central_z(name) * (1 - 8e-7)
