"""The one exception for bad input."""


class InputError(ValueError):
    """Bad input. The message is the one that the command line prints."""

    __module__ = "warpwise"
