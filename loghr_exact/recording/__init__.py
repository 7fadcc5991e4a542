"""The real calculation, recorded as a graph of named steps."""
