"""The known mistakes, and finding the one that reproduces wrong values."""
