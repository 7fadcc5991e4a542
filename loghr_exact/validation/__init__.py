"""Judging another implementation: vectors, verdicts, diagnoses and reports."""
