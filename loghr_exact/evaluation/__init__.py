"""Evaluate a model by name: one case exactly, or many in arrays."""
