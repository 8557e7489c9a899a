"""Loads a checkpoint that the run is going to delete."""

from pathlib import Path

from seqloom.hub.loading import Loaded, load_checkpoint


def load_unmapped(checkpoint: Path) -> Loaded:
    """Copy the weights into memory, since transformers leaves them mapped to their file.

    NFS can't delete a mapped file, and a machine that maps one crashes if another deletes it.
    """
    model, tokenizer = load_checkpoint(checkpoint)
    for tensor in (*model.parameters(), *model.buffers()):
        tensor.data = tensor.data.clone()
    return model, tokenizer
