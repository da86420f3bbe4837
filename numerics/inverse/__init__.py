"""Risk in the sequence model: sums, suprema, tuning and simulation."""
