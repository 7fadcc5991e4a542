"""The report of a validation: what it says, and its forms."""
