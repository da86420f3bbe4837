"""The public `Deconvolution`: equation 46, with the spectrum of a kernel that has been checked."""

from rateaudit.core.errors import InputError
from rateaudit.core.kernels import read_kernel
from rateaudit.numerics.estimators.deconvolution import FourierEstimator
from rateaudit.numerics.newton import Array
from rateaudit.proofs_checks.kernels.spectrum import spectrum_of


class Deconvolution(FourierEstimator):
    """Minimise Σ |y_k − b_k θ_k|² + λ Σ |θ_k|² / F(k) over the frequencies of y. The result is `signal_`.

    `operator` is b_k as a formula or function of k, a blur as a formula in r, or an array of blur weights. `kernel` is
    anything that `analyze_kernel` takes, and F is its spectrum. `criterion` and `noise` are as in `Tikhonov`.
    `mean` is "penalised" as in equation 46, or "free"; "auto" frees it if λ is to be chosen and y has a large offset.

    >>> import numpy as np
    >>> angle = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    >>> fit = Deconvolution("1/k", "matern(3/2)").fit(np.cos(3 * angle) / 3)
    >>> bool(np.allclose(fit.signal_, np.cos(3 * angle)))
    True
    """

    def _log_spectrum(self, count: int) -> tuple[Array, str]:
        kernel = read_kernel(self.kernel)
        if kernel.parameters:
            raise InputError(f'kernel "{kernel}": {kernel.parameters[0]} needs a value. Put a number in its place.')
        return spectrum_of(kernel).log_values(count), str(kernel)
