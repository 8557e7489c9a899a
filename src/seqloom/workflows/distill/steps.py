"""The steps of a distillation, in order: read, translate, train, compare, save."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import torch
from datasets import Dataset
from transformers import set_seed

from seqloom.common.errors import InputError, Message, Option, Stopped
from seqloom.common.languages import is_tag
from seqloom.corpus.direction import UNKNOWN
from seqloom.hub.card.metadata import CardMetadata
from seqloom.hub.locating import hub_source
from seqloom.hub.run_record import RunRecord, read_record
from seqloom.training.allocator import limit_kernel_caches
from seqloom.training.distributed import join_processes, process_count
from seqloom.training.run.checkpoints import Checkpoint, latest_checkpoint
from seqloom.training.run.fingerprint import Identity, pairs_digest
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.options import TrainOptions
from seqloom.translator import Translator

from ..samples import Sample
from ..train.data import RunData, split_pairs
from ..train.examples import encode_data
from ..train.finish import FinalModel, publish, validated_model
from ..train.model import Pretrained, prepare_model
from ..train.resume import finished_result
from ..train.steps import fit_model, starting_checkpoint
from .comparison import DistillResult, Measurement, compared_pairs, measure
from .inputs import Inputs, read_inputs, with_own_pairs
from .journal import Journal
from .student import can_inherit, inherited_student, student_options
from .teacher import Teacher, TeacherOptions, opened_teacher
from .translating import report_outcomes, translate_texts

logger = logging.getLogger(__name__)

TEACHER_SHARE = 0.5  # of a time limit, at most


def run_distillation(teacher_options: TeacherOptions, options: TrainOptions) -> DistillResult:
    """Start or resume the run, and take it to its end. `options` are the student's."""
    options = options.with_fields_as_options()
    CardMetadata.checked(None, None, None, options.license)
    device = join_processes(options.device)
    if process_count() > 1:
        raise InputError("A distillation runs in one process. Start it without a launcher.")
    limit_kernel_caches(device)  # must come before any model runs
    folder = RunFolder(options.output)
    with folder.claimed(options.resume):
        inputs = read_inputs(options)
        with opened_teacher(teacher_options) as teacher:
            translation_identity = _translation_identity(options, inputs, teacher)
            identity = options.fixed_on_resume() | translation_identity
            if options.resume and folder.is_finished():
                finished_result(folder.path, identity)
                return _result(folder.path, read_record(folder.path), [])

            start = starting_checkpoint(options, folder, identity)
            journal = Journal(folder, translation_identity)
            with _explaining_a_stop(folder, journal):
                metadata = _translate(teacher, inputs, journal, options)
                options = _with_time_left(options, journal)
                splits = split_pairs(journal.pairs(), inputs.validation, options)
                options = student_options(options, teacher.config, splits.train, device)
                # A new student scored better with both kinds of translation throughout.
                own_first = can_inherit(options, teacher.config)
                data = RunData({UNKNOWN: with_own_pairs(splits, inputs.texts, own_first)})
                final = _train(options, metadata, teacher, data, folder, identity, start, device)
                final.record |= _describe_teacher(teacher, journal, inputs)
                final.record["files"] = list(dict.fromkeys(final.record["files"]))
                final.record["comparison"] = _compare(teacher, final, data.main.validation, folder)
                result = publish(final, folder, teacher.folder)
            return _result(folder.path, final.record, result.samples)


def _translation_identity(options: TrainOptions, inputs: Inputs, teacher: Teacher) -> Identity:
    """It has none of the student's options, so a student that fails can be given others."""
    validation = None if inputs.validation is None else pairs_digest(inputs.validation)
    texts = {"sources": pairs_digest(inputs.texts), "validation": validation}
    return {"seed": options.seed} | texts | teacher.identity()


@contextmanager
def _explaining_a_stop(folder: RunFolder, journal: Journal) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        if not journal.texts:
            raise
        saved = f"the translations of {journal.texts:,} texts"
        if last := latest_checkpoint(folder):
            saved = f"at step {last.progress.steps}"
        message = "saved %s. To continue, run the same command with %s."
        number = getattr(stop, "signal", signal.SIGINT)
        raise Stopped(Message(message, saved, Option("resume", True)), number) from None


def _translate(
    teacher: Teacher, inputs: Inputs, journal: Journal, options: TrainOptions
) -> CardMetadata:
    """Fill the journal. The teacher is loaded only here, so that training has its memory."""
    translator = teacher.load()
    teacher.check_languages(translator)
    direction = teacher.direction(translator)
    inputs.check_direction(direction)
    if translator.has_many_languages and direction.target != UNKNOWN.target:
        logger.info(f"The student will translate {direction}.")
    source, target = (language if is_tag(language) else None for language in direction)
    metadata = CardMetadata.checked(None, source, target, options.license)
    seconds = options.minutes and 60 * TEACHER_SHARE * options.minutes
    translate_texts(teacher, translator, inputs, journal, seconds, options.seed)
    report_outcomes(journal, len(inputs.texts))
    return metadata


def _with_time_left(options: TrainOptions, journal: Journal) -> TrainOptions:
    if not options.minutes:
        return options
    left = max(options.minutes - journal.seconds / 60, (1 - TEACHER_SHARE) * options.minutes)
    return replace(options, minutes=left)


def _train(
    options: TrainOptions,
    metadata: CardMetadata,
    teacher: Teacher,
    data: RunData,
    folder: RunFolder,
    identity: Identity,
    start: Checkpoint | None,
    device: torch.device,
) -> FinalModel:
    set_seed(options.seed)
    inherits = can_inherit(options, teacher.config) and not start
    initial = inherited_student(options, teacher) if inherits else Pretrained()
    model, tokenizer = prepare_model(options, metadata, initial, data, start, device)
    data = encode_data(data, options, model, tokenizer)
    checkpoints = fit_model(options, model, tokenizer, data, folder, identity, start, device)
    return validated_model(options, metadata, teacher.folder, checkpoints, tokenizer, data, device)


def _describe_teacher(teacher: Teacher, journal: Journal, inputs: Inputs) -> RunRecord:
    remote = hub_source(teacher.options.name)
    return {
        "base_model": remote and remote[0],
        "distilled_from": remote[0] if remote else Path(teacher.options.name).resolve().name,
        "teacher_translations": dict(journal.outcomes) | {"seconds": journal.seconds},
        "validated_on_teacher": inputs.validation is None,
    }


def _compare(
    teacher: Teacher, final: FinalModel, validation: Dataset, folder: RunFolder
) -> RunRecord:
    """Each model is loaded from its folder, and runs as it will in the commands."""
    logger.info("Comparing the student with the teacher.")
    pairs, saved = compared_pairs(validation), folder.scratch / "student"
    with folder.saving():
        final.save(saved)
    translator = teacher.load()
    theirs = measure(translator, teacher.folder, pairs, **teacher.search(translator))
    # A form that the teacher's engine can't run must not end the run here.
    engine = "torch" if teacher.options.engine == "torch" else "auto"
    ours = measure(Translator(saved, engine=engine, device=teacher.options.device), saved, pairs)
    return {"pairs": len(pairs), "teacher": asdict(theirs), "student": asdict(ours)}


def _result(output: Path, record: RunRecord, samples: list[Sample]) -> DistillResult:
    found = record["comparison"]
    teacher, student = (Measurement(**found[name]) for name in ("teacher", "student"))
    has_references = not record["validated_on_teacher"]
    return DistillResult(output, teacher, student, found["pairs"], has_references, samples)
