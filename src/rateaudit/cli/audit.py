"""The `audit` command."""


def audit() -> None:
    """Not built yet."""
