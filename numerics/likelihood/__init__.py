"""Penalised likelihood in floating point: the objective, its two designs, and the choice of λ."""
