"""Exact decisions about surrogate values: their shape, and whether rules trained with them are consistent."""
