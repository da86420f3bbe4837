"""The one rule by which a verdict passes or fails a test."""

from rateaudit.proofs_checks.verdict import Status, Verdict


def require(verdict: Verdict, allow_undecided: bool = False) -> Verdict:
    """Return a verdict that is proved or supported; otherwise fail with its reason and counterexample."""
    __tracebackhide__ = True
    passing = {Status.PROVED, Status.SUPPORTED} | ({Status.UNDECIDED} if allow_undecided else set())
    if verdict.status not in passing:
        hint = "\nPass allow_undecided=True to accept this." if verdict.status == Status.UNDECIDED else ""
        raise AssertionError(f"{verdict}{hint}")
    return verdict
