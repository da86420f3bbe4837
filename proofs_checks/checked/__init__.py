"""Estimators whose inputs the symbolic side checks first. Their numerical work is in `numerics.estimators`."""
