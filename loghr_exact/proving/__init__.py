"""Prove or refute a user's own formulas, for every legal input."""
