"""Reads and splits the data of a training run."""

import logging
from dataclasses import dataclass, field, replace

from datasets import Dataset

from seqloom.common.errors import InputError, Option
from seqloom.corpus.audit.read import read_audited
from seqloom.corpus.audit.report import report_audit
from seqloom.corpus.columns import ColumnChoiceError
from seqloom.corpus.digests import iter_texts
from seqloom.corpus.direction import UNKNOWN, Direction, given_direction
from seqloom.corpus.formats.registry import corpus_files
from seqloom.corpus.monolingual import (
    read_monolingual,
    report_monolingual,
    without_validation_texts,
)
from seqloom.corpus.split import hold_out
from seqloom.corpus.split_directions import (
    ByDirection,
    split_directions,
    with_reverses,
    without_texts,
)
from seqloom.corpus.word_list import read_word_lists
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions

from .resume import pairs_in_one_direction, pairs_of_stored_run

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    """What a run's files hold."""

    pairs: ByDirection
    validation: ByDirection  # the user's
    words: ByDirection = field(default_factory=dict)
    monolingual: Dataset | None = None

    @property
    def first(self) -> Direction:
        return next(iter(self.pairs))


@dataclass(frozen=True)
class Splits:
    train: Dataset
    validation: Dataset  # empty for an auxiliary direction


@dataclass(frozen=True)
class RunData:
    """What a run learns from and is validated on."""

    splits: dict[Direction, Splits]
    words: ByDirection = field(default_factory=dict)
    monolingual: Dataset | None = None
    corrections: Dataset | None = None  # if there are any, they are the first training pairs

    @property
    def main(self) -> Splits:
        return next(iter(self.splits.values()))

    @property
    def training_pairs(self) -> list[Dataset]:
        """Those of each direction, and of each word list."""
        return [*(each.train for each in self.splits.values()), *self.words.values()]

    @property
    def served(self) -> list[Direction]:
        """The directions that the model is made for: all but the auxiliary ones."""
        return [direction for direction, each in self.splits.items() if each.validation]


def read_inputs(options: TrainOptions, folder: RunFolder) -> Inputs:
    """Read all of the user's files, and audit the pairs."""
    languages = given_direction(options.source_language, options.target_language)
    reading = options.reading() | {"source": options.source, "target": options.target}
    try:
        found = read_audited(
            options.files, options.valid, options.add, languages=languages, **reading
        )
    except ColumnChoiceError:
        if began_with := pairs_of_stored_run(options, folder, None, None):
            return _of_one_direction(languages, *began_with)
        raise
    report_audit(found.audit)
    inputs = Inputs(found.pairs, found.validation)
    first, validation = inputs.first, next(iter(found.validation.values()), None)
    if len(found.pairs) == 1:
        if began_with := pairs_of_stored_run(options, folder, found.pairs[first], validation):
            inputs = _of_one_direction(first, *began_with)
    elif merged := pairs_in_one_direction(options, folder):
        inputs = _of_one_direction(first, merged, validation)
    _check_directions(options, list(inputs.pairs))

    lists, encoding = corpus_files(options.word_list), options.encoding
    words = read_word_lists(lists, [*inputs.pairs], options.columns(), found.renamed, encoding)
    text = None if options.monolingual is None else read_monolingual(options.monolingual, encoding)
    return replace(inputs, words=words, monolingual=text)


def _of_one_direction(direction: Direction, pairs: Dataset, validation: Dataset | None) -> Inputs:
    return Inputs({direction: pairs}, {} if validation is None else {direction: validation})


def _check_directions(options: TrainOptions, directions: list[Direction]) -> None:
    has_several = len(directions) > 1 or options.both_directions
    if options.auxiliary and options.add and not has_several:
        raise InputError(
            "%s needs a further direction, but nothing shows that the added pairs have other "
            "languages. Name them by titles, such as English and Ngaju, or by endings, such as .en "
            "and .nij.",
            Option("auxiliary", True),
        )
    if options.auxiliary and not has_several:
        raise InputError(
            "%s needs a further direction, but the corpus has only %s. Add one with %s, %s or a "
            "second %s.",
            *(Option("auxiliary", True), directions[0], Option("both_directions", True)),
            *(Option("add"), Option("target")),
        )
    if options.from_ is not None and has_several and not set(UNKNOWN).isdisjoint(directions[0]):
        raise InputError(
            "To fine-tune in several directions, the corpus's languages must be known. Give %s "
            "and %s.",
            *(Option("source_language"), Option("target_language")),
        )
    if options.monolingual is not None and has_several and not options.auxiliary:
        raise InputError(
            "%s serves one direction, and the run has several. Add %s to make the first the main "
            "one, or train each on its own.",
            *(Option("monolingual"), Option("auxiliary", True)),
        )


def split_inputs(options: TrainOptions, inputs: Inputs) -> RunData:
    """Hold out validation pairs where the user gave none, and keep their texts out of training."""
    if len(inputs.pairs) == 1 and not options.both_directions:
        first = inputs.first
        splits = {first: split_pairs(inputs.pairs[first], inputs.validation.get(first), options)}
    else:
        how = options.seed, options.both_directions, options.auxiliary
        training, validation = split_directions(inputs.pairs, inputs.validation, *how)
        splits = {
            direction: Splits(pairs, validation.get(direction, pairs.select([])))
            for direction, pairs in training.items()
        }
    words = with_reverses(inputs.words) if options.both_directions else inputs.words
    data = RunData(splits, {d: each for d, each in words.items() if d in splits})
    data = replace(data, words=_without_validation_words(data))
    if options.monolingual is None or inputs.monolingual is None:
        return data
    targets = iter_texts(data.main.validation["target"])
    text = without_validation_texts(inputs.monolingual, targets, options.monolingual)
    report_monolingual(text, options.monolingual, inputs.first)
    return replace(data, monolingual=text)


def split_pairs(pairs: Dataset, validation: Dataset | None, options: TrainOptions) -> Splits:
    if validation is None:
        return Splits(*hold_out(pairs, options.seed))
    return Splits(pairs, validation)


def _without_validation_words(data: RunData) -> ByDirection:
    """Where the pairs are single words too, a word list may hold the answers."""
    sources = [text for d in data.served for text in data.splits[d].validation["source"][:]]
    kept = {direction: without_texts(words, sources) for direction, words in data.words.items()}
    if count := sum(map(len, data.words.values())) - sum(map(len, kept.values())):
        logger.info(f"Entries of the word list left out, as validation has their word: {count:,}.")
    return {direction: words for direction, words in kept.items() if words}
