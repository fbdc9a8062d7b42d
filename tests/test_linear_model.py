"""Linear models on users' data."""

import numpy as np
import pandas as pd
import pytest
from catalogue import stream
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import mislib as ml
from mislib.problems import linear_model

X = stream().standard_normal((60, 3))
Y = X @ [1, -2, 0.5] + stream(1).standard_normal(60)
LABELS = Y > 0
LOSSES = {
    "logistic": (LABELS, lambda p: np.log1p(np.exp(-np.sign(Y) * p))),
    "hinge": (LABELS, lambda p: np.maximum(1 - np.sign(Y) * p, 0)),
    "absolute": (Y, lambda p: abs(p - Y)),
    "huber": (Y, lambda p: np.where(abs(p - Y) < 2, (p - Y) ** 2 / 2, 2 * abs(p - Y) - 2)),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_value_gradient_and_oracle_agree(loss):
    targets, formula = LOSSES[loss]
    x = np.array([0.3, -0.4, 0.8])
    one, five, full = (linear_model(X, targets, loss, 0.1, b, delta=2) for b in (1, 5, None))
    assert one.value(x) == pytest.approx(formula(X @ x).mean() + 0.05 * x @ x)
    differences = [(one.value(x + e) - one.value(x - e)) / 2e-7 for e in 1e-7 * np.eye(3)]
    assert_allclose(one.gradient(x), differences, atol=1e-7)
    assert_allclose(full.oracle(x, stream()), one.gradient(x))

    draws = one.oracle.draw(x, stream(), 50_000)
    assert (abs(draws.mean(0) - one.gradient(x)) < 4 * draws.std(0) / 50_000**0.5).all()
    assert_allclose(five.oracle(x, stream()), draws[:5].mean(0))
    assert np.linalg.norm(draws, axis=1).max() <= one.gradient_bound(np.linalg.norm(x))
    assert ml.minimize(one, ml.SGD(0.3, decay="sqrt"), 10**5).gap == pytest.approx(0, abs=0.01)


def test_a_study_on_rows_equals_its_single_runs():
    problem, method = linear_model(X, LABELS, batch=3, intercept=True), ml.SGD(0.1)
    study = ml.compare(problem, {"SGD": method}, 200, seeds=5)
    assert_array_equal(study.answers["SGD"][4], ml.minimize(problem, method, 200, 4).x)


def test_smoothness_is_the_curvature_at_the_origin():
    problem = linear_model(X, LABELS, ridge=0.1)
    hessian = [problem.gradient(e) - problem.gradient(-e) for e in 1e-5 * np.eye(3)]
    assert problem.smoothness == pytest.approx(np.linalg.norm(hessian, 2) / 2e-5)


def test_the_reference_optimum_agrees_with_other_solvers():
    for loss, solver in (("logistic", LogisticRegression()), ("hinge", LinearSVC(loss="hinge"))):
        solver.set_params(C=1 / 6, fit_intercept=False, tol=1e-10, max_iter=10**6, random_state=0)
        problem = linear_model(X, LABELS, loss, ridge=0.1)
        assert problem.gaps(solver.fit(X, LABELS).coef_[0]) == pytest.approx(0, abs=1e-9)
    exact = -linprog(-Y, A_eq=X.T, b_eq=np.zeros(3), bounds=(-1, 1)).fun / 60
    awkward = np.column_stack([X * [1e-6, 1, 1e6], X[:, 1], np.zeros(60)])
    assert linear_model(awkward, 1e5 * Y, "absolute").minimum == pytest.approx(1e5 * exact, 1e-9)


def test_labels_and_tables_may_come_in_any_form():
    expected = ml.minimize(linear_model(X, LABELS), ml.SGD(0.1), 50).x
    frame = pd.DataFrame(X).astype({1: "Float64"})
    for features, labels in [
        (X.tolist(), LABELS.astype(int).tolist()),
        (np.asfortranarray(X), 2.0 * LABELS[:, None] - 1),
        (frame, pd.Series(LABELS)),
        (frame, pd.DataFrame({"y": LABELS}).astype("boolean")),
    ]:
        assert_array_equal(ml.minimize(linear_model(features, labels), ml.SGD(0.1), 50).x, expected)


FRAME = pd.DataFrame({"age": [30, 40, 50], "income": [1.0, None, 3.0]}, index=list("abc"))


@pytest.mark.parametrize(
    ("cause", "features", "labels"),
    [
        ("row 'b', column 'income'", FRAME, [0, 1, 0]),
        ("row 1, column 1", FRAME.to_numpy(), [0, 1, 0]),
        ("targets have nan in row 2", FRAME[["age"]], [0, 1, np.nan]),
        ("column 'town'", FRAME[["age"]].assign(town="Oslo"), [0, 1, 0]),
        ("different indexes", FRAME[["age"]], pd.Series([0, 1, 0], index=list("cab"))),
        ("labels must be", FRAME[["age"]], [1, 2, 1]),
        ("labels must be", FRAME[["age"]], [-1, 0, 1]),
        (r"\(3, 1\).*\(2,\)", FRAME[["age"]], [0, 1]),
        ("empty", np.empty((0, 2)), []),
    ],
)
def test_bad_data_is_named(cause, features, labels):
    with pytest.raises((ValueError, TypeError), match=cause):
        linear_model(features, labels)
