"""Priors and what is computed from them, written once for every number system."""
