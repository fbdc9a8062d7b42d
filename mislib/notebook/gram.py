"""Vectors of any dimension for SymPy, known only through their inner products."""

from typing import Any

import sympy as sp


class Vector(sp.Symbol):
    """A vector of a real inner-product space."""


class Inner(sp.Expr):
    """An inner product, left as written so that it prints as written."""

    is_commutative = True
    is_real = True

    def _eval_is_extended_nonnegative(self) -> bool | None:
        return True if self.args[0] == self.args[1] else None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        u, v = map(printer._print, self.args)
        text = f"{_bars(u)}^2" if u == v else rf"\left\langle {u}, {v}\right\rangle"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


class Norm(sp.Expr):
    """A norm, left as written."""

    is_commutative = True
    is_nonnegative = True

    def _latex(self, printer: Any) -> str:
        return _bars(printer._print(self.args[0]))


def vectors(names: str) -> Any:
    """Make vectors, as `sympy.symbols` makes scalars. Add them, and scale them by scalars."""
    return sp.symbols(names, cls=Vector, commutative=False)


def symmetric(names: str) -> Any:
    """Make symmetric matrices that act on `vectors`: ``A * u``, ``A**-1 * u``."""
    return sp.symbols(names, commutative=False)


def inner(u: sp.Expr, v: sp.Expr) -> sp.Expr:
    """Return ⟨u, v⟩."""
    return Inner(sp.sympify(u), sp.sympify(v))


def sqnorm(u: sp.Expr) -> sp.Expr:
    """Return ‖u‖²."""
    return inner(u, u)


def norm(u: sp.Expr) -> sp.Expr:
    """Return ‖u‖."""
    return Norm(sp.sympify(u))


def in_gram_entries(expr: sp.Expr) -> sp.Expr:
    """Expand every inner product, by bilinearity, into entries of the Gram matrix."""
    return expr.replace(Norm, lambda u: sp.sqrt(Inner(u, u))).replace(Inner, _bilinear)


def components(vector: sp.Expr) -> dict[tuple[sp.Expr, ...], sp.Expr]:
    """Map each product (matrices, then one vector) in a linear combination to its coefficient."""
    found: dict[tuple[sp.Expr, ...], sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(vector)):
        if term == 0:
            continue
        scalars, word = term.args_cnc()
        if not word or not isinstance(word[-1], Vector) or sp.Mul(*word[:-1]).has(Vector):
            raise TypeError(f"{term} is not a vector. Multiply vectors with inner(u, v).")
        found[tuple(word)] = found.get(tuple(word), 0) + sp.Mul(*scalars)
    return found


def _bars(latex: str) -> str:
    return rf"\left\|{latex}\right\|" if r"\frac" in latex else rf"\|{latex}\|"


def _bilinear(u: sp.Expr, v: sp.Expr) -> sp.Expr:
    left, right = components(u), components(v)
    return sp.Add(*(left[a] * right[b] * _entry(a, b) for a in left for b in right))


def _entry(a: tuple[sp.Expr, ...], b: tuple[sp.Expr, ...]) -> sp.Expr:
    """Name ⟨a, b⟩, so that symmetry gives equal entries the same name."""
    if a[-1] == b[-1] and sp.Mul(*a[-2::-1], *b[:-1]) == 1:
        return sp.Symbol(f"‖{a[-1]}‖", nonnegative=True) ** 2
    names = (f"⟨{p[-1]}, {sp.Mul(*p[-2::-1], *q)}⟩" for p, q in [(a, b), (b, a)])
    return sp.Symbol(min(names), real=True)
