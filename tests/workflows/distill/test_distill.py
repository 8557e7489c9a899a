import json
import shutil
import signal

import pytest

import seqloom
from seqloom.training.run.folder import RunFolder
from seqloom.training.run.recipe_trainer import RecipeTrainer
from seqloom.workflows.distill import steps, translating
from seqloom.workflows.distill.journal import Journal
from tests.support.corpora import write_lines
from tests.support.helpers import ROOT, word_pairs, write_pairs
from tests.support.runs import weights

QUICK = {"steps": 4, "batch_tokens": 100, "engine": "torch"}
SPECIMEN = ROOT / "tests" / "checkpoints" / "unfinished-distillation-1"


def record_of(folder):
    return json.loads((folder / "training_record.json").read_bytes())


@pytest.fixture
def sources(tmp_path):
    return write_lines(tmp_path / "sources.txt", [source for source, _ in word_pairs(40)])


@pytest.fixture
def stop_after_a_batch(monkeypatch):
    """Ctrl-C comes once, after the teacher's first batch."""
    append = Journal.append

    def append_and_stop(self, batch):
        append(self, batch)
        monkeypatch.setattr(Journal, "append", append)
        raise KeyboardInterrupt

    monkeypatch.setattr(Journal, "append", append_and_stop)


@pytest.fixture
def translations(trained, tmp_path, monkeypatch):
    """Runs a job until the student is to be trained. Gives its languages and its sources."""
    reached = []

    def stop(options, metadata, teacher, data, *_):
        reached[:] = (metadata.source_language, metadata.target_language), data.main.train["source"]
        raise KeyboardInterrupt

    def run(sources, teacher=trained.output, **job):
        with pytest.raises(KeyboardInterrupt, match=r"saved the translations .* `resume"):
            seqloom.distill(teacher, sources, output=tmp_path / "s", **QUICK | job)
        return reached

    monkeypatch.setattr(steps, "_train", stop)
    return run


def test_the_command_makes_a_greedy_student_that_translates_as_its_teacher(
    trained, unseen, cli, tmp_path
):
    text = write_lines(tmp_path / "text.txt", [source for source, _ in word_pairs(500)])
    valid, student = write_pairs(tmp_path / "valid.tsv", unseen), tmp_path / "student"
    budget = "--steps", 80, "--batch-tokens", 300
    status, out, _ = cli(
        "distill", trained.output, text, "--output", student, "--valid", valid, *budget
    )
    assert status == 0
    rows = {line[:18].strip(): line[18:].split() for line in out.splitlines()}
    assert rows["beams"] == ["5", "1"]
    assert rows["parameters"][0] == f"{trained.parameters:,}"
    for model, shown in zip((trained.output, student), rows["chrF"], strict=True):
        assert shown == f"{seqloom.evaluate(model, valid)['chrf']:.1f}"
    assert float(rows["chrF"][1]) > 0.9 * float(rows["chrF"][0])
    assert json.loads((student / "config.json").read_bytes())["decoder_layers"] == 2
    assert seqloom.Translator(student).default_beams == 1
    assert not RunFolder(student).workspace.exists()
    card = (student / "README.md").read_text("utf-8")
    assert "Distilled from: `model`" in card
    assert "after greedy search" in card


def test_a_stock_teacher_gets_a_new_student_with_its_languages(stock_model, tmp_path, caplog):
    pairs = write_pairs(tmp_path / "pairs.tsv", word_pairs(12))
    languages = {"source_language": "en", "target_language": "de"}
    job = QUICK | languages | {"beams": 1, "config": {"encoder_layers": 1}, "valid": pairs}
    more = write_pairs(tmp_path / "more.tsv", word_pairs(30))
    result = seqloom.distill(stock_model("t5"), more, output=tmp_path / "s", **job)
    config = json.loads((result.output / "config.json").read_bytes())
    assert config.items() >= (languages | {"d_model": 128, "source_prefix": ""}).items()
    assert "Train longer, or on more pairs." in caplog.text  # and not with `from_`
    # A random teacher is doubtful, so the user's targets stand in. Validation's sources don't.
    assert record_of(result.output)["pairs"] == len(dict(word_pairs(30))) - len(
        dict(word_pairs(12))
    )


def test_a_run_that_is_stopped_twice_ends_as_an_uninterrupted_one(
    trained, sources, tmp_path, stop_after_a_batch, after_step
):
    def run(name, **more):
        return seqloom.distill(trained.output, sources, output=tmp_path / name, **QUICK | more)

    with pytest.raises(KeyboardInterrupt, match="saved the translations of 16 texts"):
        run("a")
    with pytest.raises(seqloom.InputError, match="holds an unfinished run"):
        run("a")
    with pytest.raises(seqloom.InputError, match="no `beams`"):
        run("a", resume=True, beams=2)
    with pytest.raises(seqloom.InputError, match="holds a distillation"):
        seqloom.train(sources, sources, output=tmp_path / "a", resume=True)
    with RunFolder(tmp_path / "a").translations.open("a") as file:
        file.write('{"texts": 24, "pairs": [[1, "as a kill leaves i')
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    after_step(2, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt, match="saved at step 2"):
        run("a", resume=True)
    signal.signal(signal.SIGINT, before)

    result = run("a", resume=True)
    assert weights(result.output) == weights(run("b").output)
    assert not result.has_references
    assert result.teacher.chrf == 100
    assert "model-index" not in (result.output / "README.md").read_text("utf-8")
    assert run("a", resume=True).student == result.student


def test_a_student_ends_on_the_teachers_translations_and_resumes_there(
    trained, unseen, tmp_path, after_step, monkeypatch
):
    def run(name, **more):
        job = QUICK | {"steps": 10, "valid": valid} | more
        return seqloom.distill(trained.output, pairs, output=tmp_path / name, **job)

    def noting_targets(self, model, inputs, *more):
        labels = inputs["labels"].clamp(min=0)
        has_references.append("!" in "".join(self.processing_class.batch_decode(labels)))
        return training_step(self, model, inputs, *more)

    marked = [(source, f"! {target}") for source, target in word_pairs(60)]
    pairs, valid = write_pairs(tmp_path / "p.tsv", marked), write_pairs(tmp_path / "v.tsv", unseen)
    has_references, training_step = [], RecipeTrainer.training_step
    monkeypatch.setattr(RecipeTrainer, "training_step", noting_targets)
    monkeypatch.setattr(translating, "choose_target", lambda result, _: ("kept", result.text))
    whole = run("a")
    assert has_references == [True] * 7 + [False] * 3

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    after_step(7, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt, match="saved at step 7"):
        run("b")
    signal.signal(signal.SIGINT, before)
    assert weights(run("b", resume=True).output) == weights(whole.output)


def test_the_teacher_stops_at_half_of_the_time_and_says_so(trained, sources, tmp_path, caplog):
    job = {"minutes": 1e-5, "engine": "torch", "batch_tokens": 100}
    result = seqloom.distill(trained.output, sources, output=tmp_path / "s", **job)
    assert "the teacher translated 16 of the" in caplog.text
    assert record_of(result.output)["pairs"] + result.pairs <= 16


def test_a_teacher_that_records_no_languages_can_be_given_some(translations, sources):
    languages, learnt = translations(sources, source_language="English", target_language="de")
    assert languages == ("en", "de")
    assert len(learnt) > 20


def test_the_students_options_may_change_until_it_has_a_checkpoint(translations, sources):
    _, learnt = translations(sources)
    other = {"batch_tokens": 50, "preset": "tiny", "resume": True}
    assert translations(sources, **other)[1][:] == learnt[:]
    with pytest.raises(seqloom.InputError, match="seed"):
        translations(sources, seed=1, resume=True)


def test_a_resumed_teacher_goes_on_only_if_it_is_given_more_time(translations, sources):
    job = {"steps": None, "resume": True}
    counts = [len(translations(sources, minutes=m, **job)[1]) for m in (1e-5, 1e-5, 10)]
    assert counts[0] == counts[1] < 16 < counts[2]


def test_a_paragraphs_sentence_that_validation_has_is_not_learnt(translations, tmp_path):
    pairs = list(dict(word_pairs(30)).items())
    lines = [f"{source}\u2028{pairs[0][0]}" for source, _ in pairs[1:]]
    valid = write_pairs(tmp_path / "valid.tsv", pairs[:1])
    _, learnt = translations(write_lines(tmp_path / "text.txt", lines), valid=valid)
    assert learnt
    assert set(learnt) <= {source for source, _ in pairs[1:]}


def test_a_stock_teacher_of_many_languages_needs_a_choice(translations, stock_model, sources):
    with pytest.raises(seqloom.InputError, match="Choose with `source_language` and"):
        translations(sources, stock_model("nllb"))


def test_a_t5_teacher_reads_english_and_writes_only_what_it_knows(
    translations, stock_model, tmp_path
):
    teacher = seqloom.convert(stock_model("t5"), tmp_path / "t5", target_language="de").output
    pairs = write_pairs(tmp_path / "pairs.tsv", word_pairs(3))
    with pytest.raises(seqloom.InputError, match="Nothing shows that"):
        translations(pairs, teacher, target_language="es")
    assert translations(pairs, teacher, beams=1)[0] == ("en", "de")


def test_text_in_another_language_gets_an_early_warning_and_leaves_nothing(
    translations, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(translating, "_TEXTS_JUDGED", 16)
    text = write_lines(tmp_path / "text.txt", [f"собака бежит {n}" for n in range(20)])
    with pytest.raises(seqloom.InputError, match=r"Too few .* teacher's language"):
        translations(text)
    assert "So far, most translations are doubtful" in caplog.text
    assert not (tmp_path / "s").exists()


def test_the_stored_translations_of_format_1_are_trained_on(tmp_path, monkeypatch):
    """The specimen holds 16 texts, with targets in capitals that the teacher would not write."""
    made, read = [], Journal.pairs
    monkeypatch.setattr(Journal, "pairs", lambda self: made.append(read(self)) or made[-1])
    output = shutil.copytree(SPECIMEN / "run", tmp_path / "run")
    teacher = ROOT / "tests" / "checkpoints" / "unfinished-1" / "base"
    job = QUICK | {"beams": 1, "config": {"encoder_layers": 1}, "resume": True}
    result = seqloom.distill(teacher, SPECIMEN / "pairs.tsv", output=output, **job)
    sources = {pair["source"] for pair in seqloom.read_pairs(SPECIMEN / "pairs.tsv")}
    (pairs,) = made
    assert sorted(pairs["source"]) == sorted(sources)
    assert [target.isupper() for target in pairs["target"]] == [n < 16 for n in range(len(sources))]
    # A new student learns the user's targets too, where the stored ones differ.
    stored = 16 - sum(sample.reference.isupper() for sample in result.samples)
    assert record_of(output)["pairs"] + result.pairs == len(sources) + stored


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ({"sources": "missing.txt"}, "missing.txt"),
        ({"teacher": "/no/such/folder"}, "is not a folder"),
        ({"pairs": ["a", "b", "c"]}, "one file or two"),
        ({"beams": 0}, "`beams` must be"),
        ({"minutes": 1, "steps": 1}, "don't go together"),
        ({"source_prefix": "x: "}, "has its prefix"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(job, message, trained, sources, tmp_path):
    with pytest.raises(seqloom.InputError, match=message):
        seqloom.distill(
            **{"teacher": trained.output, "sources": sources, "output": tmp_path / "s"} | job
        )
    assert not (tmp_path / "s").exists()
