"""Claims that SymPy proves. Each displays the very expression that it checked."""

from collections.abc import Iterator, Mapping

import sympy as sp
from sympy.printing.latex import LatexPrinter

from mislib.notebook.gram import Vector, components, in_gram_entries
from mislib.notebook.output import ClaimError, announce

Definitions = Mapping[sp.Symbol, sp.Expr]


def identity(
    lhs: sp.Expr, rhs: sp.Expr, label: str = "", *, where: Definitions | None = None
) -> None:
    """Prove that lhs = rhs, for scalars, matrices, matrix expressions or `vectors`.

    Definitions in ``where`` are displayed under the claim and substituted in order. That keeps
    the claim readable, as SymPy would otherwise simplify it before it is shown.
    """
    left, right = _defined(lhs, label, where), _defined(rhs, label, where)
    for entry in _entries(left if right == 0 else left - right):
        if not any(form == 0 for form in _forms(entry)):
            raise ClaimError(f"{label or 'identity'}: the sides differ by {sp.factor(entry)}.")
    first, second = _latex(lhs), _latex(rhs)
    formula = rf"\text{{both sides are }} {first}" if first == second else f"{first} = {second}"
    announce(label, "proved by SymPy", formula=_with_definitions(formula, where))


def nonnegative(expr: sp.Expr, label: str = "", *, where: Definitions | None = None) -> None:
    """Prove that expr ≥ 0 from the assumptions on its symbols.

    State a range by a definition: for t ≥ 1, pass ``where={t: 1 + s}`` with s nonnegative.
    """
    value = _defined(expr, label, where)
    for form in _forms(value if value.is_nonnegative else in_gram_entries(value)):
        if form.is_nonnegative:
            steps = [expr] if where else [expr, form]
            formula = " = ".join(dict.fromkeys(map(_latex, steps))) + r" \ge 0"
            announce(label, "proved by SymPy", formula=_with_definitions(formula, where))
            return
    raise ClaimError(f"{label or 'nonnegative'}: SymPy cannot show that {value} ≥ 0.")


def _with_definitions(formula: str, where: Definitions | None) -> str:
    if not where:
        return formula
    listed = r",\quad ".join(f"{_latex(name)} = {_latex(value)}" for name, value in where.items())
    return rf"\begin{{gathered}} {formula} \\ \text{{where }} {listed} \end{{gathered}}"


class _Printer(LatexPrinter):
    """Writes z - u where SymPy would write -u + z."""

    def _as_ordered_terms(self, expr: sp.Expr, order: str | None = None) -> list[sp.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        first = min(terms, key=lambda term: bool(term.could_extract_minus_sign()))
        return sorted(terms, key=lambda term: term is not first)


def _latex(expr: sp.Expr) -> str:
    return str(_Printer().doprint(expr))


def _defined(value: sp.Expr, label: str, where: Definitions | None) -> sp.Expr:
    expr = sp.sympify(value, strict=True).subs(list((where or {}).items()))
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
