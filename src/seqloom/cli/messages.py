"""Spells the options that errors and warnings name as command-line flags."""

import logging

from seqloom.common.errors import Message, Option


def as_flag(option: Option) -> str:
    name = option.name.rstrip("_").replace("_", "-")
    if isinstance(option.value, bool):
        return f"--{name}" if option.value else f"--no-{name}"
    return f"--{name}" if option.value is None else f"--{name} {option.value}"


def with_flags(message: object) -> str:
    return Message("%s", message).render(as_flag)


class FlagFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        arguments = record.args if isinstance(record.args, tuple) else ()
        return with_flags(Message(record.msg, *arguments) if arguments else record.msg)
