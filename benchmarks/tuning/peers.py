"""The untuned optimizers of optax, at their defaults, on the rows that the library draws."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.tuning.cases import Case

jax.config.update("jax_enable_x64", True)

PEERS = {
    "DoG": optax.contrib.dog(),
    "DoWG": optax.contrib.dowg(),
    "COCOB": optax.contrib.cocob(),
    "Prodigy": optax.contrib.prodigy(),
    "Mechanic (SGD)": optax.contrib.mechanize(optax.sgd(1.0)),
    "Mechanic (Adam)": optax.contrib.mechanize(optax.adam(1.0)),
}
#: Polynomial averages, which weight iterate t about like t^power. Zero is the plain mean.
POWERS = (0, 0.5, 1, 3, 8)
RULES = ("last", *(f"t^{power}" for power in POWERS))
_CHUNK = 2000
_SLOPES = {
    "logistic": lambda p, y: -y * jax.nn.sigmoid(-y * p),
    "hinge": lambda p, y: jnp.where(y * p < 1, -y, 0.0),
    "absolute": lambda p, y: jnp.sign(p - y),
    "huber": lambda p, y: jnp.clip(p - y, -1, 1),
}


def drawn_rows(case: Case, seed: int, calls: int) -> Any:
    """The rows that `minimize(..., seed=seed)` draws."""
    draws = np.random.Generator(np.random.SFC64(seed)).random(calls)
    return (draws * len(case.problem.rows.targets)).astype(int)


def _gradient(case: Case, x: Any, row: Any, target: Any) -> Any:
    return _SLOPES[case.loss](row @ x, target) * row + case.problem.rows.ridge * x


def check_same_gradients(case: Case) -> None:
    """Fail unless the peers see what the library's oracle returns."""
    data, x = case.problem.rows, 0.9 * case.problem.minimizer
    rows = drawn_rows(case, 0, 100)
    theirs = jax.vmap(lambda *row: _gradient(case, x, *row))(
        data.features[rows], data.targets[rows]
    )
    ours = data.draw(x, np.random.Generator(np.random.SFC64(0)), 100)
    np.testing.assert_allclose(theirs, ours, rtol=1e-7, atol=1e-9)


def answers(case: Case, peer: str, seeds: Sequence[int], budgets: Sequence[int]) -> Any:
    """The peer's answers, indexed by budget, seed, averaging rule and coordinate."""
    optimizer, data, powers = PEERS[peer], case.problem.rows, np.array(POWERS)[:, None]

    def step(carry: Any, sample: Any) -> Any:
        x, state, means, t = carry
        update, state = optimizer.update(_gradient(case, x, *sample), state, x)
        x += update
        return (x, state, means + (1 + powers) / (t + powers) * (x - means), t + 1), None

    def begin(x: Any) -> Any:
        return x, optimizer.init(x), jnp.zeros((len(POWERS), x.size)), jnp.ones(())

    advance = jax.jit(jax.vmap(lambda carry, *samples: jax.lax.scan(step, carry, samples)[0]))
    carry = jax.vmap(begin)(jnp.zeros((len(seeds), data.dimension)))
    rows, found = np.array([drawn_rows(case, seed, max(budgets)) for seed in seeds]), {}
    for end in range(_CHUNK, max(budgets) + 1, _CHUNK):
        chunk = rows[:, end - _CHUNK : end]
        carry = advance(carry, data.features[chunk], data.targets[chunk])
        found[end] = np.concatenate([np.asarray(carry[0])[:, None], carry[2]], axis=1)
    return np.array([found[budget] for budget in budgets])
