import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mislib as ml

CENTER = np.array([0.9, -0.6, 0.5])
CURVATURES = np.array([1.0, 10.0, 100.0])
X0 = np.full(3, 1 / 3)
DOMAINS = [None, ml.Ball(0.8), ml.Box(0, 0.7), ml.Simplex()]
ABLATIONS = [(), ("guard",), ("hints",), ("stake",), ("weights",)]


def noisy_bowl(x, rng):
    return CURVATURES * (x - CENTER) + np.sqrt(CURVATURES) * rng.normal(size=3)


def bowl_gap(x):
    return CURVATURES @ (x - CENTER) ** 2 / 2


def solve(oracle, x0=X0, calls=3000, domain=None):
    return ml.minimize(ml.Problem(oracle, x0), ml.TuningFree(domain), calls, at=[]).x


def literal(gradients, x0, domain, without):
    """The method as the book prints it. Yields each query, answer, and what fired."""
    x, y, z, w, v_bar = (x0.copy() for _ in range(5))
    records, theta, V, z_hat = np.zeros((4, x0.size))
    total_weight = A = winnings = longest = longest_weighted = 0.0
    for t, raw in enumerate(gradients, 1):
        weight = 1.0 if "weights" in without else np.sqrt(t)
        total_weight += weight
        x = x + weight / total_weight * (z - x)

        clipped = raw if "guard" in without else np.clip(raw, -2 * records, 2 * records)
        g = weight * clipped
        longest_weighted = max(longest_weighted, np.linalg.norm(g))
        records = np.maximum(abs(raw), np.minimum(records, longest_weighted / weight or np.inf))

        n = z - w
        outward = np.linalg.norm(n) > 1e-12 and g @ n > 0
        if outward:
            g = g - (g @ n) / (n @ n) * n
        A += g @ g
        if A > 0:
            if "hints" not in without:
                v_bar = v_bar + (g @ g) / A * (y - v_bar)
            theta, V, longest = theta + g, V + g**2, max(longest, np.linalg.norm(g))
            winnings = max(winnings - g @ z_hat, 0.0)
            stake = 0.0 if "stake" in without else np.sqrt(V @ (x - x0) ** 2)
            damped = V + 1e-4 * longest**2
            wealth = 1e-6 * longest + stake + winnings
            z_hat = -3 * wealth / (1 + np.sum(V / damped)) * theta / damped
        w = v_bar + z_hat
        z = w if domain is None else domain.project(w)
        y = (x + z) / 2
        yield y, x, outward, t > 1 and (clipped != raw).any()


@pytest.mark.parametrize("without", ABLATIONS)
@pytest.mark.parametrize("domain", DOMAINS)
def test_steps_match_the_literal_method(domain, without):
    stepper, rng = ml.TuningFree(domain, without=without).start(X0), np.random.default_rng(0)
    gradients, steps = [], []
    for t in range(1, 151):
        gradients.append(noisy_bowl(stepper.ask(), rng) * (50 if t in (100, 120) else 1))
        stepper.tell(gradients[-1])
        steps.append((stepper.ask(), stepper.solution))
    queries, answers, outward, clipped = zip(*literal(gradients, X0, domain, without), strict=True)
    np.testing.assert_allclose(steps, np.stack([queries, answers], 1), rtol=1e-7, atol=1e-9)
    assert any(outward) == (domain is not None)
    assert any(clipped) == ("guard" not in without)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-6, 1e6, 1e160, 1e300])
def test_the_scale_of_the_gradients_does_not_matter(scale):
    scaled = solve(lambda x, rng: scale * noisy_bowl(x, rng), calls=300)
    np.testing.assert_allclose(scaled, solve(noisy_bowl, calls=300), rtol=1e-7)


@pytest.mark.parametrize("domain", [ml.Ball(1e3), ml.Box(-1e300, 1e300), ml.Box(-np.inf, np.inf)])
def test_a_domain_that_is_too_large_changes_nothing(domain):
    np.testing.assert_array_equal(solve(noisy_bowl, domain=domain), solve(noisy_bowl))


def with_outliers(calls, factor):
    count = iter(range(1, 10**9))
    return lambda x, rng: noisy_bowl(x, rng) * (factor if next(count) in calls else 1)


@pytest.mark.parametrize("factor", [1e6, -1e6, 1e250])
@pytest.mark.parametrize("call", [1, 2, 3, 10, 1500, 2999])
def test_an_outlier_neither_freezes_nor_derails_the_run(call, factor):
    assert bowl_gap(solve(with_outliers([call], factor))) < 3 * bowl_gap(solve(noisy_bowl))


def test_one_outlier_does_not_open_the_door_to_others():
    # Later ones are clipped at the longest gradient, which is generous to a small coordinate.
    gap = bowl_gap(solve(with_outliers([1, 5, 400, 2000], 1e6)))
    assert gap < 10 * bowl_gap(solve(noisy_bowl))


def test_without_the_guard_an_outlier_ruins_the_run():
    problem = ml.Problem(with_outliers([10], 1e6), X0)
    unguarded = ml.minimize(problem, ml.TuningFree(without="guard"), 3000).x
    assert bowl_gap(unguarded) > 100 * bowl_gap(solve(noisy_bowl))


@pytest.mark.parametrize("factor", [0.0, 1e-6, 1e-250])
def test_a_lasting_jump_in_scale_is_believed(factor):
    assert bowl_gap(solve(with_outliers(range(6), factor))) < 0.01


@pytest.mark.parametrize(
    ("domain", "optimum"),
    [
        (ml.Box(0, 0.7), [0.7, 0.0, 0.5]),
        (ml.Simplex(), [0.9 - 40 / 101, 0.0, 0.5 - 0.4 / 101]),
        # On a ball the optimum is c·u/(c + λ), here with the multiplier λ = 5.
        (
            ml.Ball(np.linalg.norm(CURVATURES * CENTER / (CURVATURES + 5))),
            CURVATURES * CENTER / (CURVATURES + 5),
        ),
    ],
)
def test_it_finds_an_optimum_on_the_boundary(domain, optimum):
    np.testing.assert_allclose(solve(noisy_bowl, calls=20_000, domain=domain), optimum, atol=0.03)


@pytest.mark.parametrize("distance", [1e-5, 1.0, 1e4, 1e10])
def test_exact_gradients_lead_to_an_optimum_at_any_distance(distance):
    x = solve(lambda x, _: CURVATURES * (x - distance * CENTER), np.zeros(3))
    np.testing.assert_allclose(x / distance, CENTER, rtol=0.01)


def test_a_rare_feature_is_learned():
    def oracle(x, rng):
        return (x - CENTER + 0.1 * rng.normal(size=3)) * (rng.random(3) < [1, 0.1, 0.01])

    np.testing.assert_allclose(solve(oracle, calls=20_000), CENTER, atol=0.05)


def test_it_trains_a_small_network():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(256, 2))
    y = X[:, 0] * X[:, 1]  # no linear model explains any of this

    def errors_and_gradient(weights, rows):
        first, second = weights[:32].reshape(2, 16), weights[32:]
        hidden = np.maximum(X[rows] @ first, 0)
        errors = hidden @ second - y[rows]
        back = X[rows].T @ (np.outer(errors, second) * (hidden > 0))
        return errors, np.append(back, hidden.T @ errors)

    stepper = ml.TuningFree().start(0.3 * rng.normal(size=48))
    for rows in rng.integers(256, size=(2000, 8)):
        stepper.tell(errors_and_gradient(stepper.ask(), rows)[1])
    assert errors_and_gradient(stepper.solution, slice(None))[0].var() < 0.2 * y.var()


def test_a_constant_gradient_on_a_box_leads_to_its_end():
    assert 0.999 < solve(lambda x, _: [-1.0], [0], 20_000, ml.Box([-1], [1]))[0] <= 1


def test_zero_gradients_leave_the_answer_alone():
    assert solve(lambda x, _: [0, 0], [3, -2]).tolist() == [3, -2]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.sampled_from(DOMAINS[1:]),
    arrays(float, (40, 3), elements=st.floats(allow_nan=False, allow_infinity=False)),
)
def test_any_finite_gradients_keep_it_feasible(domain, gradients):
    stepper = ml.TuningFree(domain).start(X0)
    for g in gradients:
        stepper.tell(g)
        for point in (stepper.ask(), stepper.solution):
            assert np.linalg.norm(domain.project(point) - point) < 1e-9


def test_a_saved_run_resumes_bit_for_bit(tmp_path):
    gradients = np.random.default_rng(0).normal(0.3, size=(100, 3))
    whole = ml.TuningFree(ml.Ball(1), without=["weights"]).start(X0)
    for g in gradients[:37]:
        whole.tell(g)
    whole.save(tmp_path / "run.npz")
    resumed = ml.resume(tmp_path / "run.npz")
    for g in gradients[37:]:
        whole.tell(g)
        resumed.tell(g)
    np.testing.assert_array_equal(resumed.solution, whole.solution)


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match=r"without .* 'momentum'"):
        ml.TuningFree(without="momentum")
    with pytest.raises(TypeError, match="domain"):
        ml.TuningFree(1.0)
