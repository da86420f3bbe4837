"""Attempts to make the product give a wrong answer. Run with `python benchmarks/cross_check.py`."""
