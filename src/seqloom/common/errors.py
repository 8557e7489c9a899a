"""Errors that the user can correct, and messages that name an option without spelling it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Self


@dataclass(frozen=True)
class Option:
    """An option that a message refers to, by the name of its keyword argument.

    `str()` spells it for a Python caller. The command line spells it as a flag.
    """

    name: str
    value: object = None  # `True` for a switch that is on

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is None else f"`{self.name}={self.value!r}`"


class Message:
    """A template and its arguments, as in `logging`. They may be options, or other messages."""

    def __init__(self, template: object = "", *arguments: object) -> None:
        self.template, self.arguments = str(template), arguments

    @classmethod
    def joined(cls, separator: str, items: Iterable[object]) -> Self:
        arguments = list(items)
        return cls(separator.join(["%s"] * len(arguments)), *arguments)

    def render(self, spell: Callable[[Option], str]) -> str:
        def rendered(argument: object) -> object:
            if isinstance(argument, InputError):
                argument = argument.message
            if isinstance(argument, Message):
                return argument.render(spell)
            return spell(argument) if isinstance(argument, Option) else argument

        arguments = tuple(map(rendered, self.arguments))
        return self.template % arguments if arguments else self.template

    def __str__(self) -> str:
        return self.render(str)


class InputError(ValueError):
    """A file, folder or setting can't be used. The message is one line, with the remedy.

    The arguments are those of `Message`: `InputError("%s must be above 0.", Option("steps"))`.
    """

    @property
    def message(self) -> Message:
        return Message(*super().args)

    @property
    def args(self) -> tuple[str]:  # type: ignore[override]
        """The message as text, as in any `ValueError`."""
        return (str(self),)

    def __str__(self) -> str:
        return str(self.message)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a run. The message says how to continue, if that is possible."""

    def __init__(self, message: str | Message, signal: int) -> None:
        super().__init__(message)
        self.message, self.signal = Message("%s", message), signal


def check_choice(option: str, value: str, choices: Iterable[str]) -> None:
    if value not in choices:
        raise InputError(
            "%s must be one of %s, but is %r.", Option(option), ", ".join(choices), value
        )


def require_extra(name: str, needed_by: str | Option) -> None:
    """Refuse to go on without an optional extra. Each is named after the package it installs."""
    if find_spec(name) is None:
        raise InputError(
            "%s needs the %s extra. In seqloom's folder, run: pip install '.[%s]'",
            *(needed_by, name, name),
        )
