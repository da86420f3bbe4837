"""From typed text to a syntax tree. Nothing here evaluates anything."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from rateaudit.core.errors import InputError
from rateaudit.core.symbols import GREEK

MAX_LENGTH = 2000
MAX_NESTING = 40

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵏⁿˣʳᵅᵝᵞ", "0123456789+-knxrαβγ")
_SUPERSCRIPT_RUN = re.compile(f"[{''.join(map(chr, _SUPERSCRIPTS))}]+")
_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "⁄": "/", "≤": "<=", "≥": ">=", "≠": "!="}
    | dict.fromkeys("$\u200b\ufeff", "")
)
_LATEX_SIGNS = {"cdot": "*", "times": "*", "left": "", "right": "", "le": "<=", "leq": "<=", "ge": ">=", "geq": ">="}
_SPELLINGS = GREEK | {"ε": "eps", "epsilon": "eps", "varepsilon": "eps", "π": "pi", "lambda": "lamda", "Γ": "Gamma"}
_SIGN_SPELLINGS = {"**": "^", "==": "=", "and": "&", "or": "|"}
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<sign>\*\*|[<>=!]=|and\b|or\b|[-+*/^(){}\[\],<>=!&|√])"
    r"|(?P<name>log(?:10|2|1p)\b|expm1\b|[A-Za-z][A-Za-z_]*[0-9]*|[α-ωΓ])"
    r"|(?P<other>\S)"
)
_FRACTION = re.compile(r"(-?)([0-9]+) */ *([0-9]+)(?![0-9.eE^])")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
RELATIONS = ("<", "<=", ">", ">=", "=", "!=")


@dataclass(frozen=True)
class Node:
    """`kind` is "number", "name", "call", "tuple", "neg", "inverse", or an operator."""

    kind: str
    text: str = ""
    args: tuple["Node", ...] = ()


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def read_tree(text: str, functions: Collection[str]) -> Node:
    """Parse `text`, in which the names in `functions` take arguments."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"it has {len(text)} characters and the limit is {MAX_LENGTH}. Shorten it.")
    return _Parser(_normalise(text), functions).whole()


def _normalise(text: str) -> str:
    # Superscripts go first: NFKC would turn k² into k2.
    text = _SUPERSCRIPT_RUN.sub(lambda run: f"^({run[0].translate(_SUPERSCRIPTS)})", text)
    text = "".join(f"({c})" if "FRACTION" in unicodedata.name(c, "") and c != "⁄" else c for c in text)
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    return re.sub(r"\\([A-Za-z]+)|\\[,; ]", lambda word: _LATEX_SIGNS.get(word[1], f" {word[1] or ''}"), text)


def _tokens(text: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), match[0]
        if kind == "other":
            raise InputError(f"the character {word!r} has no meaning in a formula. Remove it.")
        spelling = (_SPELLINGS if kind == "name" else _SIGN_SPELLINGS).get(word, word)
        tokens.append(_Token(kind, spelling, match.start(), match.end()))
    return [*tokens, _Token("end", "", len(text), len(text))]


class _Parser:
    """Recursive descent. Juxtaposition multiplies, except where readers would disagree on its reach."""

    def __init__(self, text: str, functions: Collection[str]) -> None:
        self.text, self.functions = text, functions
        self.tokens = _tokens(text)
        self.position = 0
        self.depth = 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.position]

    def take(self, *signs: str) -> str:
        if self.next.kind == "sign" and self.next.text in signs:
            self.position += 1
            return self.tokens[self.position - 1].text
        return ""

    def unexpected(self, wanted: str) -> InputError:
        if self.next.kind == "end":
            return InputError(f"it ends where {wanted} should follow. Complete it.")
        hint = " Write decimals with a point." if self.next.text == "," else " Correct it."
        return InputError(f'"{self.text[self.next.start :][:20]}" stands where {wanted} should.{hint}')

    def whole(self) -> Node:
        tree = self.disjunction()
        if self.next.kind != "end":
            raise self.unexpected("an operator or the end")
        return tree

    def joined(self, sign: str, part: Callable[[], Node]) -> Node:
        parts = [part()]
        while self.take(sign):
            parts.append(part())
        return _gather(sign, parts)

    def disjunction(self) -> Node:
        return self.joined("|", lambda: self.joined("&", self.comparison))

    def comparison(self) -> Node:
        left, links = self.sum(), []
        while relation := self.take(*RELATIONS):
            right = self.sum()
            links.append(Node(relation, args=(left, right)))
            left = right
        return _gather("&", links) if links else left

    def sum(self) -> Node:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            term = self.product()
            terms.append(term if sign == "+" else Node("neg", args=(term,)))
        return _gather("+", terms)

    def product(self) -> Node:
        factors = [self.signed()]
        while True:
            if self.take("/"):
                divisor = self.next.start
                factors.append(Node("inverse", args=(self.signed(),)))
                if self.starts_factor():
                    raise self.ambiguous(divisor)
            elif self.take("*") or self.starts_factor():
                factors.append(self.signed())
            else:
                return _gather("*", factors)

    def starts_factor(self) -> bool:
        return self.next.kind == "name" or self.next.text in (*_CLOSERS, "√")

    def ambiguous(self, start: int) -> InputError:
        middle = self.next.start
        self.signed()
        end = self.tokens[self.position - 1].end
        before, first, second = self.text[:start], self.text[start:middle].strip(), self.text[middle:end]
        after = self.text[end:]
        return InputError(
            f"it is ambiguous. Write {before}({first}*{second}){after} or {before}{first}*{second}{after}."
        )

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise InputError(f"it nests more than {MAX_NESTING} levels deep. Simplify it.")
        if sign := self.take("-", "+", "√"):
            operand = self.signed()
            node = {"-": Node("neg", args=(operand,)), "+": operand, "√": Node("call", "sqrt", (operand,))}[sign]
        else:
            node = self.power()
        self.depth -= 1
        return node

    def power(self) -> Node:
        base = self.atom()
        if self.take("!"):
            base = Node("call", "factorial", (base,))
        if not self.take("^"):
            return base
        start = self.next.start
        exponent = self.signed()
        if self.may_extend_exponent(signed=exponent.kind == "neg"):
            raise self.ambiguous(start)
        self.refuse_bare_fraction(base, start)
        return Node("^", args=(base, exponent))

    def refuse_bare_fraction(self, base: Node, start: int) -> None:
        """Nobody means a division in k^1/2, k^-3/2 or eps^8/7, though everybody does in k^2/2."""
        found = _FRACTION.match(self.text, start)
        if not found or self.text[:start].rstrip().endswith("*") or math.gcd(int(found[2]), int(found[3])) > 1:
            return
        if found[1] or found[2] == "1" or base.text in ("eps", "n"):
            before, after = self.text[:start], self.text[found.end() :]
            readings = f"({found[0]})", f"({found[1]}{found[2]})/{found[3]}"
            raise InputError(f"it is ambiguous. Write {' or '.join(before + text + after for text in readings)}.")

    def may_extend_exponent(self, signed: bool) -> bool:
        """True in k^2beta, e^-2k and e^-2 k; false in k^2 beta, k^2log(k), k^-2 e^k and k^(2)beta."""
        last = self.tokens[self.position - 1]
        if self.next.kind != "name" or last.text in _CLOSERS.values() or self.at_call():
            return False
        return last.end == self.next.start or (signed and self.tokens[self.position + 1].text != "^")

    def at_call(self) -> bool:
        if self.next.text == "gamma":  # also a parameter, and always one when typed as a Greek letter
            return self.text[self.next.start] == "g" and self.tokens[self.position + 1].text == "("
        return self.next.text in self.functions

    def atom(self) -> Node:
        token = self.next
        if token.text == "frac":
            self.position += 1
            return Node("*", args=(self.atom_in_brackets(), Node("inverse", args=(self.atom_in_brackets(),))))
        if token.kind == "name" and self.at_call():
            return self.call()
        if token.kind in ("number", "name"):
            self.position += 1
            if token.text in ("O", "o") and self.next.text == "(":
                raise InputError(
                    f"write the order without {token.text}(...), and claim an upper bound if you mean one."
                )
            return Node(token.kind, token.text)
        if self.take("|"):
            inside = self.sum()
            if not self.take("|"):
                raise self.unexpected("a closing |")
            return Node("call", "abs", (inside,))
        return self.atom_in_brackets()

    def atom_in_brackets(self) -> Node:
        return _gather("tuple", self.bracketed("a number, a name or a bracket"))

    def bracketed(self, wanted: str) -> list[Node]:
        opener = self.take(*_CLOSERS)
        if not opener:
            raise self.unexpected(wanted)
        items = [self.disjunction()]
        while self.take(","):
            items.append(self.disjunction())
        if not self.take(_CLOSERS[opener]):
            raise self.unexpected(f"a closing {_CLOSERS[opener]}")
        return items

    def call(self) -> Node:
        name = self.next.text
        self.position += 1
        exponent = self.atom() if self.take("^") else None  # log^2(k)
        if exponent and exponent.kind != "number":
            raise InputError(f"a power on the name {name} is ambiguous. Write {name}(...)^power.")
        bare = name in ("log", "ln") and self.next.kind == "name"
        call = Node(
            "call", name, tuple(self.bare_argument() if bare else self.bracketed(f"the bracket of {name}(...)"))
        )
        return Node("^", args=(call, exponent)) if exponent else call

    def bare_argument(self) -> list[Node]:
        """Read the rest of log n or log log n."""
        argument = self.signed()
        if argument.kind == "^" or argument.text == "factorial" or (self.starts_factor() and not self.at_call()):
            raise InputError("the reach of a log without brackets is ambiguous. Write log(...).")
        return [argument]


def _gather(kind: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Node(kind, args=tuple(parts))
