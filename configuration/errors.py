"""The error that stands for a user's mistake."""


class InputError(ValueError):
    """A file, folder or setting can't be used. The message is one line, with the remedy."""
