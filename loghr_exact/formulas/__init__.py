"""Formulas for people and for other programs: any output as named steps, in one notation and from one printer."""
