"""Hypothesis strategies for problems of the sequence model."""

from collections.abc import Sequence
from fractions import Fraction

from hypothesis import strategies as st

from rateaudit.core.problem import Problem

_OPERATORS = ("k^(-{p})", "exp(-{p}*k)", "1/(1+k^2)^({p})", "exp(-{p}*sqrt(k))", "k^(-{p})/log(k+2)")
_SPACES = ("k^({p})", "exp({p}*k)", "(1+k^2)^({p})", "k^({p})*log(k+2)", "exp({p}*sqrt(k))")
_PENALTIES = ("k^(1/2+{p})", "exp({p}*k)", "exp({p}*k^2)", "1+k^(1+{p})", "k*exp({p}*sqrt(k))", "k^(1+{p})*log(k+2)")


def _sequences(shapes: Sequence[str]) -> st.SearchStrategy[str]:
    sizes = st.builds(Fraction, st.integers(1, 8), st.sampled_from([2, 4, 3]))
    return st.builds(lambda shape, size: shape.format(p=f"({size})"), st.sampled_from(shapes), sizes)


def problems(filters: Sequence[str] = ("tikhonov",)) -> st.SearchStrategy[Problem]:
    """Draw problems of finite risk, without parameters: mild to severe, Sobolev to analytic, spline to Gaussian."""
    return st.builds(
        Problem,
        operator=_sequences(_OPERATORS),
        space=_sequences(_SPACES),
        penalty=_sequences(_PENALTIES),
        radius=st.sampled_from(["1", "1/2", "4"]),
        filter=st.sampled_from(filters),
    )


def noise_levels(smallest: int = 6) -> st.SearchStrategy[str]:
    """Draw ε from 10^-smallest up to 1, as text, which keeps it exact."""
    return st.builds("{}e-{}".format, st.integers(1, 9), st.integers(1, smallest))


def tuning_parameters(smallest: int = 12) -> st.SearchStrategy[str]:
    """Draw λ from 10^-smallest up to 1, as text."""
    return noise_levels(smallest)
