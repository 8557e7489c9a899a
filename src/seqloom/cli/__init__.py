"""The command line. It parses the arguments, calls one workflow and prints the result."""

from .commands import main

__all__ = ["main"]
