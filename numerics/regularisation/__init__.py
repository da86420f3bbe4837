"""Quadratic regularisation of measured data. Matrices and convolutions both reduce to independent components."""
