"""transformers' own ways to push leave repositories that load."""

from transformers import AutoModel, DataCollatorForSeq2Seq, Trainer, TrainingArguments

from tests.support.helpers import random_model, run_without_seqloom


def test_every_stock_push_loads_without_seqloom(hub, tokenizer, tmp_path):
    model = random_model(vocab_size=len(tokenizer))
    model.push_to_hub("user/pushed")
    model.save_pretrained(tmp_path / "saved")
    again = AutoModel.from_pretrained(tmp_path / "saved")
    again.save_pretrained(tmp_path / "saved", push_to_hub=True, repo_id="user/saved")
    arguments = TrainingArguments(
        tmp_path / "trainer", max_steps=2, save_steps=1, push_to_hub=True, hub_model_id="user/run"
    )
    examples = [tokenizer("big dog", text_target="Hund groß")]
    collator = DataCollatorForSeq2Seq(tokenizer, model)
    trainer = Trainer(model, arguments, collator, examples, processing_class=tokenizer)
    trainer.train()
    trainer.push_to_hub()

    commits = [(name, commit) for name, repo in hub.repos.items() for commit in [*repo.commits][1:]]
    assert len(commits) >= 4  # the run pushed from a checkpoint too
    script = f"""
        import torch
        from transformers import AutoModel
        for name, commit in {commits}:
            model = AutoModel.from_pretrained(name, revision=commit, trust_remote_code=True)
            print(model.generate(torch.tensor([[5, 6]]), min_length=3, max_length=3).size(1))
    """
    printed = run_without_seqloom(script, tmp_path, HF_HUB_CACHE=str(tmp_path / "empty"))
    assert printed.split() == ["3"] * len(commits)
