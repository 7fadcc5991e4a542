"""Test vectors: the cases that another program is asked to compute."""
