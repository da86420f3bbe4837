"""Collects `*.claims.toml` files, one test to a claim.

pytest loads this module in every project, so it imports nothing of rateaudit until it meets a claims file.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rateaudit.proofs_checks.audit import ClaimResult
    from rateaudit.proofs_checks.claim import Claim
    from rateaudit.proofs_checks.claims_file import ClaimsFile

_RESULTS = pytest.StashKey[dict[tuple[str, str], "ClaimResult"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    """Add the options."""
    group = parser.getgroup("rateaudit")
    group.addoption("--rateaudit-report", metavar="DIR", type=Path, help="write a report of the claims that ran to DIR")
    group.addoption("--rateaudit-thorough", action="store_true", help="run claims' simulations at full size")


def pytest_configure(config: pytest.Config) -> None:
    """Listen for results if a report is wanted. Under xdist, only the controller writes it."""
    config.stash[_RESULTS] = {}
    if (folder := config.getoption("rateaudit_report")) and not hasattr(config, "workerinput"):
        from rateaudit.core.errors import InputError
        from rateaudit.reports.write import check_folder

        try:
            check_folder(folder)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(_Reporter(config, folder))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Collect a claims file."""
    return _File.from_parent(parent, path=file_path) if file_path.name.endswith(".claims.toml") else None


def _settings(config: pytest.Config) -> Any:
    from rateaudit.proofs_checks.claim import Settings

    return Settings(thorough=config.getoption("rateaudit_thorough"))


class _File(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from rateaudit.core.errors import InputError
        from rateaudit.proofs_checks.claims_file import load_claims

        try:
            file = load_claims(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        return (_Item.from_parent(self, name=claim.id, claim=claim, file=file) for claim in file.claims)


class _Item(pytest.Item):
    def __init__(self, *, claim: "Claim", file: "ClaimsFile", **node: Any) -> None:
        super().__init__(**node)
        self.claim, self.file = claim, file

    def runtest(self) -> None:
        from rateaudit.core.errors import InputError
        from rateaudit.proofs_checks.audit import check_claim

        try:
            result = check_claim(self.claim, self.file, _settings(self.config))
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.config.stash[_RESULTS][str(self.path), self.name] = result
        self.user_properties.append(("rateaudit_claim", [str(self.path), self.name]))
        if not result.as_expected:
            pytest.fail(
                f"Expected {result.expected or 'a true claim'}.\n{result}\nRerun: {result.rerun}", pytrace=False
            )

    def reportinfo(self) -> tuple[Path, int | None, str]:
        return self.path, 0, self.name


class _Reporter:
    def __init__(self, config: pytest.Config, folder: Path) -> None:
        self.config, self.folder = config, folder
        self.ran: set[tuple[str, str]] = set()

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.ran |= {(claim[0], claim[1]) for key, claim in report.user_properties if key == "rateaudit_claim"}

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if not self.ran or exitstatus == pytest.ExitCode.INTERRUPTED:
            return
        from rateaudit.proofs_checks.audit import assemble, check_claim, load_files
        from rateaudit.reports.write import write_report

        files, settings = load_files(sorted({path for path, _ in self.ran})), _settings(self.config)
        known = self.config.stash[_RESULTS]  # empty under xdist, whose workers keep their results
        results = [
            replace(known[key] if key in known else check_claim(claim, file, settings), source=file.title)
            for file in files
            for claim in file.claims
            if (key := (str(file.path), claim.id)) in self.ran
        ]
        write_report(assemble(results, files, settings), self.folder)
