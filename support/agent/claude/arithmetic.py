"""Works out a sum for Claude, so that a figure which it says has come from code."""

import ast
import operator
from collections.abc import Callable, Collection
from decimal import Decimal

OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
# It may count things, and take a percentage, without having been shown the number.
COUNTS = {*map(Decimal, range(1, 21)), Decimal(100)}


def calculate(expression: str, known: Collection[Decimal]) -> dict[str, str | Decimal]:
    """Return the sum and its result.

    Raises `ValueError` for anything but +, -, * and / over numbers that are `known`.
    """

    def value(node: ast.expr) -> Decimal:
        match node:
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return OPERATORS[type(sign)](value(left), value(right))
            case ast.Constant(int() | float() as written):
                if (number := Decimal(str(written))) in known or number in COUNTS:
                    return number
                raise ValueError(f"{written} is not a figure that you were shown.")
        raise ValueError("Use only numbers, brackets, +, -, * and /.")

    try:
        parsed = ast.parse(expression.strip(), mode="eval").body
        result = value(parsed)
        rounded = result if result == round(result, 3) else round(result, 2)
        # Written anew, because the sum becomes a source, and a comment in it could say anything.
        return {"sum": ast.unparse(parsed), "result": Decimal(f"{rounded:f}")}
    except (SyntaxError, ArithmeticError, RecursionError) as error:
        raise ValueError("That cannot be worked out.") from error
