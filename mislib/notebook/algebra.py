"""Claims that SymPy proves. Each displays the very expression that it checked."""

from collections.abc import Iterator

import sympy as sp
from sympy.printing.latex import LatexPrinter

from mislib.notebook.gram import Vector, components, in_gram_entries
from mislib.notebook.output import ClaimError, announce


def identity(lhs: sp.Expr, rhs: sp.Expr, label: str = "") -> None:
    """Prove that lhs = rhs, for scalars, matrices, matrix expressions or `vectors`."""
    lhs, rhs = _defined(lhs, label), _defined(rhs, label)
    for entry in _entries(lhs if rhs == 0 else lhs - rhs):
        if not any(form == 0 for form in _forms(entry)):
            raise ClaimError(f"{label or 'identity'}: the sides differ by {sp.factor(entry)}.")
    announce(label, "proved by SymPy", formula=f"{_latex(lhs)} = {_latex(rhs)}")


def nonnegative(expr: sp.Expr, label: str = "") -> None:
    """Prove that expr ≥ 0 from the assumptions on its symbols.

    State a range by substitution: for t ≥ 1, write ``t = 1 + s`` with s nonnegative.
    """
    expr = _defined(expr, label)
    for form in _forms(expr) if expr.is_nonnegative else _forms(in_gram_entries(expr)):
        if form.is_nonnegative:
            steps = dict.fromkeys([_latex(expr), _latex(form)])
            announce(label, "proved by SymPy", formula=" = ".join(steps) + r" \ge 0")
            return
    raise ClaimError(f"{label or 'nonnegative'}: SymPy cannot show that {expr} ≥ 0.")


class _Printer(LatexPrinter):
    """Writes z - u where SymPy would write -u + z."""

    def _as_ordered_terms(self, expr: sp.Expr, order: str | None = None) -> list[sp.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        first = min(terms, key=lambda term: bool(term.could_extract_minus_sign()))
        return sorted(terms, key=lambda term: term is not first)


def _latex(expr: sp.Expr) -> str:
    return str(_Printer().doprint(expr))


def _defined(value: sp.Expr, label: str) -> sp.Expr:
    expr = sp.sympify(value, strict=True)
    if expr.has(sp.nan, sp.zoo) or expr in (sp.oo, -sp.oo) or 0 in getattr(expr, "shape", ()):
        raise ClaimError(f"{label or 'claim'}: {expr} is undefined or empty.")
    return expr


def _entries(difference: sp.Expr) -> list[sp.Expr]:
    """List the scalars that must all vanish for a difference to be zero."""
    if isinstance(difference, sp.MatrixBase):
        return list(difference)
    if isinstance(difference, sp.MatrixExpr):
        return _matrix_coefficients(difference)
    difference = in_gram_entries(difference)
    return list(components(difference).values()) if difference.has(Vector) else [difference]


def _matrix_coefficients(difference: sp.MatrixExpr) -> list[sp.Expr]:
    expanded = difference.doit().expand().doit()
    found: dict[sp.Expr, sp.Expr] = {}
    for term in expanded.args if isinstance(expanded, sp.MatAdd) else [expanded]:
        scalar, product = term.as_coeff_mmul()
        if not product.doit().is_ZeroMatrix:
            found[product] = found.get(product, 0) + scalar
    return list(found.values())


def _forms(expr: sp.Expr) -> Iterator[sp.Expr]:
    """Yield equal forms of an expression, cheapest first."""
    yield expr
    expr = expr.doit()
    yield sp.factor(expr)
    yield sp.expand(expr)
    yield sp.simplify(expr)
