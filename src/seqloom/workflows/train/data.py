"""Reads, splits and tokenizes the pairs of a training run."""

from dataclasses import dataclass

from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.corpus.audit.report import corpus_name, read_audited, report_audit
from seqloom.corpus.columns import ColumnChoiceError
from seqloom.corpus.split import hold_out
from seqloom.modeling import SeqloomConfig
from seqloom.training.examples import AllPairsTooLong, encode_pairs
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions

from .resume import pairs_of_stored_run


@dataclass(frozen=True)
class Splits:
    train: Dataset
    validation: Dataset


def read_data(options: TrainOptions, folder: RunFolder) -> tuple[Dataset, Dataset | None]:
    """Read and audit the training pairs, and the validation pairs if the user gave any."""
    try:
        pairs, validation, audit = read_audited(
            options.files, options.valid, options.add, **options.reading()
        )
    except ColumnChoiceError:
        if began_with := pairs_of_stored_run(options, folder, None, None):
            return began_with
        raise
    report_audit(audit)
    return pairs_of_stored_run(options, folder, pairs, validation) or (pairs, validation)


def split_data(pairs: Dataset, validation: Dataset | None, seed: int) -> Splits:
    """Hold out validation pairs, unless there are some already."""
    return Splits(*hold_out(pairs, seed)) if validation is None else Splits(pairs, validation)


def encode_data(
    data: Splits, options: TrainOptions, config: SeqloomConfig, tokenizer: PreTrainedTokenizerBase
) -> Splits:
    """Add the token ids, and leave out the pairs that are too long for the model."""
    limit, prefix = config.max_position_embeddings, config.source_prefix
    name = corpus_name(options.files[:1], options.add)
    train = encode_pairs(data.train, tokenizer, limit, name, prefix)
    name = corpus_name(options.valid[:1]) or f"{name}, held out to validate on"
    try:
        return Splits(train, encode_pairs(data.validation, tokenizer, limit, name, prefix))
    except AllPairsTooLong:
        if options.valid:
            raise
        return split_data(train, None, options.seed)  # hold out other pairs, which fit
