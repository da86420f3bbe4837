"""Rates for the sequence model, derived from its formulas."""
