"""Reads, splits and tokenizes the pairs of a training run."""

from dataclasses import dataclass

from datasets import Dataset
from transformers import PreTrainedTokenizerBase

from seqloom.corpus.audit.report import corpus_name, read_audited, report_audit
from seqloom.corpus.split import hold_out
from seqloom.modeling import SeqloomConfig
from seqloom.training.examples import AllPairsTooLong, encode_pairs
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.migrations import began_with_old_reader, reread_to_match
from seqloom.training.run.options import TrainOptions

from .resume import stored_identity


@dataclass(frozen=True)
class Splits:
    train: Dataset
    validation: Dataset


def read_data(options: TrainOptions, folder: RunFolder) -> tuple[Dataset, Dataset | None]:
    """Read and audit the training pairs, and the validation pairs if the user gave any."""
    pairs, validation, audit = read_audited(
        options.files,
        options.valid,
        source=options.source,
        target=options.target,
        encoding=options.encoding,
        subset=options.subset,
        split=options.split,
    )
    report_audit(audit)
    if not options.resume or options.encoding is not None:  # the old reader knew only UTF-8
        return pairs, validation

    format, identity = stored_identity(folder)
    if began_with_old_reader(format, identity):
        columns = options.source, options.target
        pairs = reread_to_match(identity.get("pairs"), pairs, options.files, columns)
        if validation is not None:
            digest = identity.get("validation")
            validation = reread_to_match(digest, validation, options.valid, columns)
    return pairs, validation


def split_data(pairs: Dataset, validation: Dataset | None, seed: int) -> Splits:
    """Hold out validation pairs, unless there are some already."""
    return Splits(*hold_out(pairs, seed)) if validation is None else Splits(pairs, validation)


def encode_data(
    data: Splits, options: TrainOptions, config: SeqloomConfig, tokenizer: PreTrainedTokenizerBase
) -> Splits:
    """Add the token ids, and leave out the pairs that are too long for the model."""
    limit, prefix = config.max_position_embeddings, config.source_prefix
    name = corpus_name(options.files[:1])
    train = encode_pairs(data.train, tokenizer, limit, name, prefix)
    name = corpus_name(options.valid[:1]) or f"{name}, held out to validate on"
    try:
        return Splits(train, encode_pairs(data.validation, tokenizer, limit, name, prefix))
    except AllPairsTooLong:
        if options.valid:
            raise
        return split_data(train, None, options.seed)  # hold out other pairs, which fit
