"""Assertions about surrogate values."""

from collections.abc import Iterable

from pydantic import ValidationError

from rateaudit.core.errors import InputError
from rateaudit.core.printing import as_text
from rateaudit.core.surrogates import parse_surrogate
from rateaudit.proofs_checks.claim import Settings
from rateaudit.proofs_checks.surrogates.claims import SurrogateClaim
from rateaudit.proofs_checks.verdict import Verdict
from rateaudit.testing.verdicts import require


def assert_consistent(
    phi: object,
    setting: str | None = None,
    *,
    cost: object = None,
    arms: int | None = None,
    delta: object = None,
    assume: str | Iterable[str] = (),
    allow_undecided: bool = False,
) -> Verdict:
    """Fail unless a treatment rule trained with `phi` is proved consistent; with `delta`, at that threshold.

    `setting` is "binary", "withholding", "pairwise" or "constrained". Left out, it is "withholding" if a cost or a
    threshold is given, "pairwise" if the number of arms is, and otherwise "binary".

    >>> assert_consistent("logistic", cost="1/5", delta="log(4)").status.value
    'proved'
    """
    __tracebackhide__ = True
    options = {name: value for name, value in {"cost": cost, "arms": arms, "delta": delta}.items() if value is not None}
    implied = "withholding" if options.keys() - {"arms"} else "pairwise" if options else "binary"
    fields = {
        "id": "assert_consistent",
        "phi": as_text(parse_surrogate(phi)),
        "setting": setting or implied,
        "assume": [assume] if isinstance(assume, str) else list(assume),
        "consistent": True,
    }
    try:
        claim = SurrogateClaim.model_validate(fields | options)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(": ".join([*map(str, fault["loc"]), fault["msg"].removeprefix("Value error, ")])) from None
    return require(claim.check(Settings()), allow_undecided)
