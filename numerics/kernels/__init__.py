"""Fourier coefficients of kernels as numbers, by quadrature and in bulk."""
