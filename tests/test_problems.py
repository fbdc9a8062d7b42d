"""The stated constants of the seven problems hold, and those that should be are attained."""

import numpy as np
import pytest
from catalogue import stream
from numpy.linalg import eigvalsh, inv, norm
from numpy.testing import assert_allclose

import mislib as ml
from mislib.problems import biased, shear, spin, top1, trap, twist, warp

pytestmark = pytest.mark.parametrize("d", [2, 3, 8])
SLACK = 1 + 1e-9


def scatter(problem, count=300):
    """Points at all scales around the optimum, each with a close neighbour."""
    rng, d = stream(), problem.x0.size
    x = problem.minimizer + rng.standard_normal((count, d)) * 10 ** rng.uniform(-3, 1, (count, 1))
    return zip(x, x + 1e-3 * rng.standard_normal((count, d)), strict=True)


@pytest.mark.parametrize("make", [trap, spin, twist, biased, top1, warp, shear])
def test_value_gradient_noise_and_h(make, d):
    problem, rng = make(d, 0.7, 0.4), stream()
    assert problem.gaps(problem.minimizer) == pytest.approx(0, abs=1e-15)
    assert norm(problem.minimizer) == pytest.approx(1)
    for x, _ in scatter(problem, 40):
        g = problem.gradient(x)
        differences = [problem.value(x + e) - problem.value(x - e) for e in 1e-8 * np.eye(d)]
        assert_allclose(g, np.array(differences) / 2e-8, atol=1e-5)
        draws = problem.oracle.draw(x, rng, 20)
        assert_allclose(norm(draws - problem.oracle.mean(x), axis=1), 0.4)
        assert max(norm(g), *norm(draws, axis=1)) <= SLACK * problem.assumption.H


def test_the_noise_is_centred_and_uncorrelated(d):
    problem, count = trap(30 * d, noise=(30 * d) ** 0.5), 20_000
    signs = problem.oracle.draw(problem.x0, stream(), count) - problem.oracle.mean(problem.x0)
    assert np.abs(signs.mean(axis=0)).max() < 5 / count**0.5
    assert np.abs(signs.T @ signs / count - np.eye(30 * d)).max() < 6 / count**0.5


@pytest.mark.parametrize("make", [trap, spin])
def test_a1(make, d):
    problem = make(d, 0.7)
    known, matrix = problem.assumption, problem.oracle.field.matrix
    for x, y in scatter(problem):
        assert_allclose(problem.oracle.mean(x), matrix(x) @ problem.gradient(x), atol=1e-14)
        assert_allclose(eigvalsh(matrix(x))[[0, -1]], [known.lambda_min, known.lambda_max])
        assert norm(inv(matrix(x)) - inv(matrix(y)), 2) <= SLACK * known.rho * norm(x - y)


@pytest.mark.parametrize("make", [twist, biased, top1])
def test_a2(make, d):
    problem, cosines = make(d, 0.7, width=0.5), []
    known = problem.assumption
    for x, y in [*scatter(problem), (problem.minimizer + 9, problem.x0)]:
        g, mean = problem.gradient(x), problem.oracle.mean(x)
        cosines.append(g @ mean / (norm(g) * norm(mean)))
        assert SLACK * norm(mean) >= known.beta * norm(g)
        assert norm(g - problem.gradient(y)) <= SLACK * known.L * norm(x - y)
    assert known.alpha / SLACK <= min(cosines) < known.alpha + 0.01


def test_twist_leads_away_and_biased_is_biased_at_the_optimum(d):
    problem = twist(d)
    for x, _ in scatter(problem):
        g, mean, away = problem.gradient(x), problem.oracle.mean(x), x - problem.minimizer
        straight = np.where(np.arange(d) < d - d % 2, 0.5, 1) * g
        assert (mean - straight) @ away <= 1e-11
    assert norm(biased(d, 0.7).oracle.mean(problem.minimizer)) == pytest.approx(0.7)


@pytest.mark.parametrize("make", [warp, shear])
def test_a3(make, d):
    problem, rng = make(d, 0.7, D1=0.5), stream()
    known, field = problem.assumption, problem.oracle.field
    for x, y in scatter(problem):
        J = field.jacobian(x)
        assert_allclose(problem.oracle.mean(x), problem.gradient(x))
        assert norm(J, 2) <= SLACK / known.alpha
        assert norm(inv(J), 2) <= SLACK / known.beta
        assert norm(J - field.jacobian(y), 2) <= SLACK * known.rho * norm(x - y)
        remainder = field.transform(y) - field.transform(x) - J @ (y - x)
        assert norm(remainder) <= known.rho * norm(x - y) ** 2 / 2 + 1e-14
    sphere = rng.standard_normal((500, d))
    sphere /= norm(sphere, axis=1, keepdims=True)
    assert problem.values(known.D1 * sphere).max() <= problem.values(known.D2 * sphere).min()


def test_exact_means_have_the_law_of_a_minibatch(d):
    problem, rng = twist(d, exact_means=True), stream()
    means = np.array([problem.batch_mean(problem.x0, 25, rng) for _ in range(2000)])
    errors = means - problem.oracle.mean(problem.x0)
    assert np.abs(errors.mean(axis=0)).max() < 5 / (25 * d * 2000) ** 0.5
    assert_allclose(errors.var(axis=0), 1 / (25 * d), rtol=0.15)


def test_exact_means_take_the_same_steps_when_there_is_no_noise(d):
    plain, quick = (top1(d, noise=0, exact_means=flag) for flag in (False, True))
    method = ml.NormalizedDescent(3, ml.PowerLaw(0.5, -0.5), ml.PowerLaw(1, 1))
    traces = [ml.minimize(problem, method, 200).trace for problem in (plain, quick)]
    assert_allclose(traces[0].x, traces[1].x, atol=1e-12)
