"""One analysis whose first criterion is raised as far as a cap on the type I error needs.

A raised probability may be too near 1 to write down, so probabilities are held as log odds.
"""

from .decisions import critical, posterior_margin
from .gaussian import below, probit
from .precision import NotConverged


class CappedRule:
    def __init__(self, budget, prior, allocation, criteria, cap):
        self.budget, self.ctx, self.prior, self.allocation, self.cap = budget, budget.ctx, prior, allocation, cap
        self.thresholds = [threshold for threshold, _ in criteria]
        self.stated = [self.ctx.ln(success / (1 - success)) for _, success in criteria]
        self.null = max(self.thresholds)

    def _var(self, events):
        return 1 / (events * self.allocation * (1 - self.allocation))

    def _log_odds(self, events, theta, chance, digits):
        """The posterior log odds of each criterion, at the estimate that a trial beats with `chance` under theta."""
        var = self._var(events)
        y = theta + probit(chance) * self.ctx.sqrt(var)
        if self.prior is None:
            scores = [(threshold - y) / self.ctx.sqrt(var) for threshold in self.thresholds]
            return [self.ctx.ln(below(z) / below(-z)) for z in scores]
        even = self.ctx.mpf(0.5)
        return [posterior_margin(self.prior, y, var, x, even, digits, with_slope=False)[0] for x in self.thresholds]

    def _bars(self, events, digits):
        """The type I error passes the cap just when the estimate at that quantile meets every criterion."""
        odds = self._log_odds(events, self.null, self.cap, digits)
        over = all(x > bar + 10 * self.budget.tolerance for x, bar in zip(odds, self.stated, strict=True))
        return [odds[0], *self.stated[1:]] if over else self.stated

    def success_prob(self, events):
        return self._probability(self._bars(events, self.budget.goal)[0])

    def _probability(self, log_odds):
        return 1 / (1 + self.ctx.exp(-log_odds))

    def margin(self, events, truth, target):
        """Negative just when the raised rule has less than the target power."""
        for digits in (4, self.budget.goal):
            pairs = zip(self._log_odds(events, truth, target, digits), self._bars(events, digits), strict=True)
            least = min(odds - bar for odds, bar in pairs)
            if abs(least) > 0.003:
                break
        return least

    def confirm(self, events, truth, target):
        """Solve for the boundary at this size and one event fewer, and check its type I error and its power."""
        slack = self.ctx.mpf(10) ** -self.budget.digits
        for size in range(max(events - 1, 1), events + 1):
            var, bars = self._var(size), self._bars(size, self.budget.goal)
            boundary = min(
                critical(self.budget, self.prior, var, threshold, self._probability(bar), self._probability(-bar))[0]
                for threshold, bar in zip(self.thresholds, bars, strict=True)
            )
            error, power = (below((boundary - theta) / self.ctx.sqrt(var)) for theta in (self.null, truth))
            error_is_right = error / self.cap - 1 < slack and (bars == self.stated or 1 - error / self.cap < slack)
            power_is_right = power > target - slack if size == events else power < target + slack
            if not (error_is_right and power_is_right):
                raise NotConverged(f"the rule at {size} events does not have the error and power that the search saw")
