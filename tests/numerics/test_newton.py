from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rateaudit.numerics.newton import NotConverged, dense_step, minimise


def hyperbola(x):
    """Undamped Newton's method diverges on this from any |x| > 1."""
    root = np.sqrt(1 + x**2)
    return root.sum(), lambda: dense_step(x / root, np.diag(root**-3))


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=3))
def test_damping_converges_from_afar(start):
    assert np.abs(minimise(hyperbola, np.array(start)).point).max() < 1e-9


def test_a_quadratic_is_solved_at_once():
    hessian, planted = np.array([[2.0, 1.0], [1.0, 3.0]]), np.array([1.0, -2.0])

    def objective(x):
        return (x - planted) @ hessian @ (x - planted) / 2, lambda: dense_step(hessian @ (x - planted), hessian)

    found = minimise(objective, np.zeros(2))
    assert found.point == pytest.approx(planted) and found.steps == 2


def test_steps_stay_inside_the_domain():
    def objective(x):
        return x[0] - np.log(x[0]), lambda: dense_step(1 - 1 / x, np.diag(x**-2))

    assert minimise(objective, np.array([50.0])).point == pytest.approx([1])


def test_a_long_last_step_does_not_go_through_a_wall():
    def objective(x):  # the wall at 0 cannot be seen from −1000, and the parabola is least at 1e6
        wall, slope = np.exp(x), 1e-30 * (x - 1e6)
        return wall[0] + slope[0] ** 2 * 5e29, lambda: replace(
            dense_step(wall + slope, np.diag(wall + 1e-30)), reach=1e6
        )

    assert minimise(objective, np.array([-1000.0])).point[0] < -30


def test_failures_raise():
    with pytest.raises(NotConverged, match="singular"):
        dense_step(np.ones(2), np.ones((2, 2)))
    with pytest.raises(NotConverged, match="steps"):
        minimise(hyperbola, np.array([1e3]), max_steps=1)
