"""The two ways in which a question can go unanswered."""


class InputError(ValueError):
    """Bad input. The message names the input, the problem and the next step. Exit status 2."""


class Undecided(Exception):
    """The input is valid but out of the method's reach. The message is the reason. Exit status 3."""
