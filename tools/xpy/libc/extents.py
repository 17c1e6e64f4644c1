"""Turns the extent of a write into steps for a stack machine."""

import ast
from typing import NamedTuple

from .table import Entry, TableError, Word

_OPERATORS = {ast.Add: "Add", ast.Mult: "Multiply", ast.Div: "Divide"}
#: The step for each function, and how many values it takes.
_FUNCTIONS = {
    "min": ("Least", 2),
    "strlen": ("Length", 1),
    "strnlen": ("BoundedLength", 2),
    "wcslen": ("WideLength", 1),
    "wcsnlen": ("BoundedWideLength", 2),
    "token": ("Token", 2),
    "field": ("Field", 2),
    "unless": ("Unless", 2),
    "slashed": ("Slashed", 1),
    "reading": ("Reading", 1),
    "longest": ("LongestCharacter", 0),
}
#: What narrows a register to a count of each type.
_NARROWING = {"int": ["AsInt"], "uint": ["AsUint"], "long": ["AsLong"], "size": [], "": []}


class Step(NamedTuple):
    """`operand` is a C expression for a Constant, and a position for an Argument."""

    operation: str
    operand: str | int = 0


def steps(entry: Entry, word: Word) -> list[Step]:
    """Computes bytes, or for an `iovec` the number of buffers. Empty if `word` has no extent."""
    factors = []
    if word.extent:
        factors.append(_compile(entry, ast.parse(word.extent, mode="eval").body, is_count=True))
    if word.of:
        factors.append([Step("Constant", f"sizeof({word.of})")])
    return [step for factor in factors for step in factor] + [Step("Multiply")] * (len(factors) - 1)


def _compile(entry: Entry, node: ast.expr, is_count: bool) -> list[Step]:
    def parameter(name: str, *, is_loaded: bool) -> list[Step]:
        position = entry.position(name)
        count_type = entry.parameters[position].count_type
        if is_count and not count_type:
            raise TableError(f"{entry.place}: the count `{name}` needs a type")
        load = ["Load32" if count_type in ("int", "uint") else "Load64"] * is_loaded
        return [Step("Argument", position), *map(Step, load + _NARROWING[count_type])]

    match node:
        case ast.Constant(int(number)):
            return [Step("Constant", str(number))]
        case ast.Name(name) if name.isupper():
            return [Step("Constant", name)]
        case ast.Name(name):
            return parameter(name, is_loaded=False)
        case ast.Call(ast.Name("at"), [ast.Name(name)]):
            return parameter(name, is_loaded=True)
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            operation, operands, is_count = _OPERATORS[type(operator)], [left, right], True
        case ast.Call(ast.Name(name), operands) if name in _FUNCTIONS:
            (operation, arity), is_count = _FUNCTIONS[name], name == "min"
            if arity != len(operands):
                raise TableError(f"{entry.place}: `{name}` takes {arity} values")
        case _:
            raise TableError(f"{entry.place}: cannot compute `{ast.unparse(node)}`")
    return [step for it in operands for step in _compile(entry, it, is_count)] + [Step(operation)]
