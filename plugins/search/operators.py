"""The operators that a search may use, as the kernels' codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from formulafit.core.errors import FormulaFitError, unknown
from formulafit.core.formula import Call, Const, Node, Sum, Var, parse_definition
from formulafit.core.formula.parser import Definition

from .kernels import opcodes as ops
from .kernels.layout import MAX_NODES, Instruction
from .kernels.opcodes import CODES

_ALIASES = {ops.TABLE[code].name: symbol for symbol, code in CODES.items()}
_ALIASES |= {"**": "^", "log": "ln", "−": "-", "×": "*"}


@dataclass(frozen=True)
class OperatorSet:
    """`codes` lists what is allowed. The k-th of `definitions` is the program of the code `CUSTOM + k`."""

    codes: tuple[int, ...]
    definitions: tuple[list[Instruction], ...] = ()

    @classmethod
    def named(cls, names: Sequence[str]) -> "OperatorSet":
        """The set with these built-in names and definitions such as `sigmoid(x) = 1/(1+exp(-x))`."""
        own = [parse_definition(name) for name in names if "=" in name]
        if len(own) > ops.MAX_CUSTOM:
            raise FormulaFitError(f"A search takes at most {ops.MAX_CUSTOM} operators of your own.")
        defined = {definition.name for definition in own}
        codes = {_code(name) for name in names if "=" not in name and name not in defined}
        codes |= {ops.CUSTOM + k for k in range(len(own))}
        if not codes:
            raise FormulaFitError("The operator set is empty. Name some, such as operators=+,-,*,/")
        return cls(tuple(sorted(codes)), tuple(map(_program, own)))

    def __contains__(self, code: int) -> bool:
        return code in self.codes

    @property
    def has_powers(self) -> bool:
        return ops.POW in self or ops.SQUARE in self

    def arity(self, code: int) -> int:
        if code >= ops.CUSTOM:
            return 1 + max(index for op, index, _ in self.definitions[code - ops.CUSTOM] if op == ops.ARGUMENT)
        return ops.TABLE[code].arity


def _code(name: str) -> int:
    key = _ALIASES.get(name.lower(), name.lower())
    if key not in CODES:
        raise unknown("operator", name, CODES)
    return CODES[key]


def _program(definition: Definition) -> list[Instruction]:
    def postfix(node: Node) -> Iterator[Instruction]:
        match node:
            case Const(value):
                yield ops.FIXED, 0, value
            case Var(name):
                yield ops.ARGUMENT, definition.parameters.index(name), 0.0
            case Call("pow", (base, Const(2.0 | 3.0 as power))):
                yield from postfix(base)
                yield ops.SQUARE if power == 2 else ops.CUBE, 0, 0.0
            case Call(op, args):
                for arg in args:
                    yield from postfix(arg)
                yield _code(op), 0, 0.0
            case Sum():
                for place, (subtract, part) in enumerate(node.parts()):
                    yield from postfix(part)
                    if place:
                        yield ops.SUB if subtract else ops.ADD, 0, 0.0
            case _:
                raise FormulaFitError(
                    f"The operator {definition.name} holds a condition. Write it with min, max or abs instead."
                )

    program = list(postfix(definition.body))
    if len(program) > MAX_NODES // 2 or len(definition.parameters) > 4:
        raise FormulaFitError(
            f"The operator {definition.name} is too long: it may have 4 arguments and {MAX_NODES // 2} parts."
        )
    return program
