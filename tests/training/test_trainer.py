import numpy as np
import pytest
import torch
from helpers import random_game
from torch.nn.functional import cross_entropy
from training_runs import QUICK, SMALL, logged
from transformers import TrainingArguments

from goformer import load_model, train
from goformer.data import load_splits, to_row
from goformer.models.common.mixed_sizes import by_size
from goformer.models.loading import register_models
from goformer.training.run import recipe_class
from goformer.training.trainer import RecipeTrainer


def trainer_of(name, folder, options=None, **arguments):
    register_models()
    recipe = recipe_class(name)(**SMALL[name] | (options or {}))
    arguments = TrainingArguments(folder, use_cpu=True, **arguments)
    return RecipeTrainer(recipe, recipe.new_model(5), uses_muon=True, deadline=None, args=arguments)


@pytest.mark.parametrize("model_type", ["goformer", "llama"])
def test_smoothed_labels_are_still_the_next_moves(tmp_path, model_type):
    options = {"model_type": model_type}
    trainer = trainer_of("goformer", tmp_path, options, label_smoothing_factor=0.3)
    batch = trainer.data_collator([to_row(random_game(5, moves, 0)) for moves in (6, 9)])
    logits = trainer.model(**batch).logits[:, :-1]
    expected = cross_entropy(logits.transpose(1, 2), batch["labels"][:, 1:], label_smoothing=0.3)
    torch.testing.assert_close(trainer.compute_loss(trainer.model, batch), expected)


def test_validation_measures_every_size_of_board(labelled, tmp_path):
    rows = [*load_splits(labelled)["train"].select(range(3)), to_row(random_game(7, 20, 0))]
    trainer = trainer_of("darkforest-plus", tmp_path)
    loader = trainer.get_eval_dataloader(rows)
    (batch,) = loader
    hits, errors = [], []
    for board in by_size(batch):
        seen = trainer.model(**board)
        hits += (seen.logits.argmax(1) == board["labels"].argmax(1)).tolist()
        errors += (seen.lead - board["lead_labels"]).abs().tolist()
    loss = trainer.model(**batch).loss.item()
    expected = {"loss": loss, "top1": np.mean(hits), "lead_error": np.nanmean(errors)}
    assert trainer.measure(loader) == pytest.approx(expected, rel=1e-4)
    assert "lead_error" not in trainer.measure(trainer.get_eval_dataloader(rows[3:]))


@pytest.mark.parametrize("streaming", [False, True])
def test_workers_collate_and_the_best_model_is_kept(labelled, tmp_path, streaming):
    options = QUICK | SMALL["darkforest-plus"] | {"streaming": streaming, "max_eval_games": 2}
    options |= {"eval_strategy": "steps", "eval_steps": 1, "save_steps": 1, "max_steps": 2}
    options |= {"metric_for_best_model": "lead_error", "load_best_model_at_end": True}
    options |= {} if streaming else {"train_sampling_strategy": "group_by_length"}
    train("darkforest-plus", labelled, tmp_path, dataloader_num_workers=1, **options)
    best = 1 + np.argmin(logged(tmp_path, "eval_lead_error"))
    kept = (
        load_model(folder).state_dict() for folder in (tmp_path, tmp_path / f"checkpoint-{best}")
    )
    torch.testing.assert_close(*kept, rtol=0, atol=0)
