"""The `fit` command."""


def fit() -> None:
    """Not built yet."""
