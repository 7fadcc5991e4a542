"""Bayesian borrowing on the log hazard ratio, derived symbolically and exact to the last digit."""

__version__ = "0.1.0"
