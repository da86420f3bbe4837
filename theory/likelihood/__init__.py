"""Penalised likelihood with SymPy: derivatives, spectral sums, and the orders of the remainders."""
