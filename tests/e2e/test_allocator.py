import sys

import pytest
import torch

from seqloom.modeling.fast.prepare import has_bf16
from tests.support.helpers import run, word_pairs, write_pairs

GROWTH_OVER_MANY_SHAPES = """
import psutil, seqloom, torch, transformers
{start}
x, weight, sizes = torch.ones(2000, 128).bfloat16(), torch.ones(512, 128).bfloat16(), []
for rows in range(2000, 1400, -1):
    x[:rows] @ weight.T
    sizes.append(psutil.Process().memory_info().rss)
print((sizes[-1] - sizes[100]) // 10**6)
"""
TRAINER = """
arguments = transformers.Seq2SeqTrainingArguments("out", bf16=True, use_cpu=True)
config = seqloom.SeqloomConfig(vocab_size=50, d_model=32, num_attention_heads=2, ffn_dim=32)
seqloom.SeqloomTrainer(seqloom.SeqloomForConditionalGeneration(config), arguments)
"""
FINE_TUNING = "seqloom.train('pairs.tsv', output='out', from_={base!r}, steps=1)"


@pytest.mark.skipif(not has_bf16(torch.device("cpu")), reason="needs a processor with bf16")
@pytest.mark.parametrize("start", [TRAINER, FINE_TUNING], ids=["trainer", "fine-tuning"])
def test_memory_does_not_grow_with_the_shapes_of_batches(start, stock_model, tmp_path, monkeypatch):
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        monkeypatch.delenv(name, raising=False)
    write_pairs(tmp_path / "pairs.tsv", word_pairs(40))
    code = GROWTH_OVER_MANY_SHAPES.format(start=start.format(base=str(stock_model("bart"))))
    printed = run(sys.executable, "-c", code, cwd=tmp_path, CUDA_VISIBLE_DEVICES="")
    assert int(printed.split()[-1]) < 100  # megabytes, of some 300 without a bound
