"""The Python API: immutable objects that hold exact inputs and compute to any precision."""
