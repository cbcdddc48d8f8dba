"""Training for a given CPU time, to compare designs. Trainer counts only steps."""

import time
from collections.abc import Iterable
from typing import Any

import torch
from transformers import PreTrainedModel

from goformer.models.recipe import Recipe
from goformer.runtime.tiling import TiledConvolutions
from goformer.training.muon import Muon


def train_for(
    recipe: Recipe,
    batches: Iterable[list[Any]],
    seconds: float,
    bf16: bool,
    model: PreTrainedModel | None = None,
    rate: float | None = None,
) -> PreTrainedModel:
    """The recipe's training on batches of rows, with the learning rate set by the clock."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, settings = (model or recipe.new_model(19)).train(), recipe.defaults
    rate, betas = rate or settings["learning_rate"], (0.9, settings.get("adam_beta2", 0.999))
    optimizer = Muon(model, rate, settings["weight_decay"], betas=betas, fused=True)
    collator = recipe.collator(model, augment=True)
    start = time.process_time()
    for rows in batches:
        done = (time.process_time() - start) / seconds
        if done >= 1:
            return model
        for group in optimizer.param_groups:
            group["lr"] = rate * min(done / 0.02, 1 - done)
        with torch.autocast("cpu", enabled=bf16), TiledConvolutions():
            loss = model(**collator(rows)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    raise SystemExit("the games ran out before the time did")
