"""The `kernel` command."""


def kernel() -> None:
    """Not built yet."""
