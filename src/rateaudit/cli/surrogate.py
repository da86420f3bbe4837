"""The `surrogate` command."""


def surrogate() -> None:
    """Not built yet."""
