"""Checks the options of a search, as a caller or the command line gives them."""

import math
from numbers import Integral

from seqloom.modeling.text.engine import DEFAULT_BEAMS, SearchOptions

from .errors import InputError, Option

MOST_BEAMS = 256


def search_options(
    beams: int | None = None,
    n_best: int | None = None,
    sample: bool = False,
    temperature: float | None = None,
    top_p: float | None = None,
    seed: int | None = None,
    default_beams: int = DEFAULT_BEAMS,
) -> SearchOptions:
    """Check a caller's settings, and fill in the defaults."""
    for name, value in (("n_best", n_best), ("beams", beams)):
        if value is not None and not (isinstance(value, Integral) and 1 <= value <= MOST_BEAMS):
            raise InputError("%s must be from 1 to %s, but is %s.", Option(name), MOST_BEAMS, value)
    count, scored = n_best or 1, n_best is not None
    if not sample:
        if any(value is not None for value in (temperature, top_p, seed)):
            names = map(Option, ("temperature", "top_p", "seed"))
            raise InputError(
                "%s, %s and %s are for sampling. Add %s.", *names, Option("sample", True)
            )
        if beams is not None and beams < count:
            raise InputError(
                "%s needs as many beams, but %s is %s.",
                Option("n_best", count),
                Option("beams"),
                beams,
            )
        return SearchOptions(beams or max(default_beams, count), count, scored)
    if seed is not None and not -(2**63) <= seed < 2**64:
        raise InputError("%s must fit in 64 bits, but is %s.", Option("seed"), seed)
    if beams not in (None, 1):
        raise InputError("%s follows one path. Leave out %s.", Option("sample"), Option("beams"))
    temperature, top_p = (1.0 if value is None else float(value) for value in (temperature, top_p))
    if not 0.001 <= temperature < math.inf:
        raise InputError(
            "%s must be a number from 0.001, but is %s.", Option("temperature"), temperature
        )
    if not 0 < top_p <= 1:
        raise InputError("%s must be above 0 and at most 1, but is %s.", Option("top_p"), top_p)
    return SearchOptions(1, count, scored, sample=True, temperature=temperature, top_p=top_p)
