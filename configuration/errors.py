"""What ends a command with one line, and no traceback."""

from importlib.util import find_spec


class InputError(ValueError):
    """A file, folder or setting can't be used. The message is one line, with the remedy."""


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run. The message says how to go on, if that is possible."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal


def require_extra(name: str, user: str) -> None:
    """Each optional extra is named after the package that it brings."""
    if find_spec(name) is None:
        raise InputError(
            f"{user} needs the {name} extra. In seqloom's folder, run: pip install '.[{name}]'"
        )
