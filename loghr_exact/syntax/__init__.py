"""Formulas that users wrote in R, SAS or Python, read into one kind of tree and never run."""
