"""Small models, batches and fresh processes, for tests in every folder."""

import os
import random
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import torch

from seqloom import SeqloomConfig, SeqloomForConditionalGeneration

ROOT = Path(__file__).parents[2]
PAD, END = 1, 2

# Those that torch.nn.Transformer has too.
CLASSIC_FORMS = {
    "post": {"norm_placement": "post"},
    "pre": {"norm_placement": "pre"},
    "pre-plain": {
        "norm_placement": "pre",
        "linear_bias": False,
        "tie_word_embeddings": False,
        "scale_embedding": False,
        "init_std": 0.02,
    },
}
FORMS = CLASSIC_FORMS | {
    "relative": {"positions": "relative", "norm_type": "rms", "scale_output": True},
    "rotary": {"positions": "rotary", "gated_ffn": True, "activation": "silu"},
    "learned": {"positions": "learned", "embedding_norm": True, "output_bias": True},
    "pointer": {"pointer": True},
}


def small_config(**overrides):
    shape = {"d_model": 16, "num_attention_heads": 2, "ffn_dim": 24, "vocab_size": 40}
    # Unequal depths catch code that takes one for the other.
    rest = {"encoder_layers": 2, "decoder_layers": 3, "max_position_embeddings": 32, "dropout": 0.0}
    return SeqloomConfig(**shape | rest | overrides)


def random_model(seed=0, **overrides):
    """Biases and norms are random too, so that a misplaced one shows."""
    torch.manual_seed(seed)
    model = SeqloomForConditionalGeneration(small_config(**overrides)).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.2 * torch.randn_like(parameter)
    return model


def random_rows(seed, count, longest=9):
    rng = random.Random(seed)
    return [[rng.randrange(3, 40) for _ in range(rng.randint(1, longest))] for _ in range(count)]


def pad(rows, side="right", value=PAD):
    """The padded ids and their mask."""

    def padded(rows, value):
        tensors = [torch.tensor(row) for row in rows]
        return torch.nn.utils.rnn.pad_sequence(tensors, True, value, side)

    return padded(rows, value), padded([[1] * len(row) for row in rows], 0)


def random_batch(seed=0, count=4):
    input_ids, attention_mask = pad(random_rows(seed, count))
    labels, _ = pad(random_rows(seed + 1000, count), value=-100)
    return {"input_ids": input_ids, "attention_mask": attention_mask, "labels": labels}


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: parameter.grad.clone() for name, parameter in model.named_parameters()}


WORDS = dict(
    zip(
        "red green blue cat dog bird big small sees likes one two".split(),
        "rot grün blau Katze Hund Vogel groß klein sieht mag eins zwei".split(),
        strict=True,
    )
)


def word_pairs(count, seed=0):
    """A toy language: each word translated, and the order reversed. No source comes twice."""
    rng, pairs = random.Random(seed), {}
    while len(pairs) < count:
        words = rng.sample(list(WORDS), rng.randint(2, 4))
        pairs[" ".join(words)] = " ".join(WORDS[word] for word in reversed(words))
    return list(pairs.items())


def write_pairs(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), "utf-8")
    return path


def names_in(folder):
    return {file.name for file in folder.iterdir()}


def code_in(folder):
    return {file.name: file.read_text("utf-8") for file in folder.glob("*.py")}


def run(*command, cwd, **environment):
    """Run a command that must succeed, and return its standard output."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_two_processes(*arguments, cwd, **environment):
    launcher = (sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2")
    rendezvous = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1")
    on_cpu = {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    return run(*launcher, *rendezvous, *arguments, cwd=cwd, **on_cpu, **environment)


def small_model_folder(folder, tokenizer, **overrides):
    """Something for `--from`, with which a step takes milliseconds."""
    random_model(vocab_size=len(tokenizer), **overrides).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def run_without_seqloom(code, cwd, **environment):
    """Run Python where importing seqloom fails, with no remote code cached."""
    script = "import sys; sys.modules['seqloom'] = None\n" + textwrap.dedent(code)
    cache = str(cwd / "modules")
    return run(sys.executable, "-c", script, cwd=cwd, HF_MODULES_CACHE=cache, **environment)
