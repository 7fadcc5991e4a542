"""The audit: what is proved of the formulas and of the code, and what is checked on numbers."""
