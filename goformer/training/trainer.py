"""Trainer with a recipe's optimizer, loss, batches and measures."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import IterableDataset
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader
from transformers.trainer_utils import EvalLoopOutput

from goformer._support.files import read_json
from goformer.errors import GoformerError, first_line
from goformer.models.common.mixed_sizes import by_size
from goformer.models.recipe import Recipe
from goformer.runtime.tiling import TiledConvolutions
from goformer.training.muon import Muon
from goformer.training.order import AsGiven, ByLength, SeededCollator, StreamBatches
from goformer.training.splits import game_lengths
from goformer.training.stopping import StoppingTrainer


@dataclass
class _Uncollated:
    rows: list[Any]


class RecipeTrainer(StoppingTrainer):
    def __init__(self, recipe: Recipe, model: Any, *, uses_muon: bool, **kwargs: Any) -> None:
        super().__init__(
            model=model,
            processing_class=recipe.processor(model),
            **kwargs,
        )
        self._recipe, self._uses_muon = recipe, uses_muon
        self._eval_collator = recipe.collator(model, augment=False)
        self._seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        self._collator = SeededCollator(
            recipe.collator(model, augment=True), self._seed, self.args.dataloader_num_workers > 0
        )
        # A loader reads ahead, so a collator that uses the weights waits for its step.
        self.data_collator: Any = _Uncollated if recipe.needs_live_model else self._collator
        self._by_length: ByLength | None = None
        is_convolutional = any(isinstance(layer, torch.nn.Conv2d) for layer in model.modules())
        self._tiles = is_convolutional and self.args.device.type == "cpu"
        self._anchor = getattr(model, "anchor", None)
        if self._anchor:  # before a checkpoint replaces the weights
            self._anchor.fix(model)
        self._smoothing = 0.0
        if not self.model_accepts_loss_kwargs:  # Trainer's smoother suits only its own models
            self._smoothing, self.label_smoother = self.args.label_smoothing_factor, None

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        super()._load_from_checkpoint(resume_from_checkpoint, model)
        if self._anchor and not self._anchor.holds:
            judges = read_json(Path(resume_from_checkpoint, "config.json")).get("judges")
            self._anchor.was_taught = self.model.config.judges = bool(judges)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        args, model = self.args, self.model if model is None else model
        try:
            if self._uses_muon and self.optimizer is None:
                self.optimizer = Muon(
                    model,
                    args.learning_rate,
                    args.weight_decay,
                    output_layers=self._recipe.output_layers,
                    whitened_layers=self._recipe.whitened_layers,
                    betas=(args.adam_beta1, args.adam_beta2),
                    eps=args.adam_epsilon,
                    fused=True,
                )
            return super().create_optimizer(model)
        except (ImportError, ValueError, TypeError) as error:
            raise GoformerError(f"the optimizer cannot be made: {first_line(error)}") from None

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        if num_training_steps == 1:  # a warm-up starts from 0, so the only step would learn nothing
            self.args.warmup_steps = 0
        try:
            return super().create_scheduler(num_training_steps, optimizer)
        except (ValueError, TypeError) as error:
            raise GoformerError(f"the schedule cannot be made: {first_line(error)}") from None

    def compute_loss(
        self,
        model: Any,
        inputs: dict[str, Any],
        return_outputs: bool = False,
        num_items_in_batch: Any = None,
    ) -> Any:
        # A layer that is compiled, or run again for its gradient, would be so without its tiles.
        is_rerun = self.args.torch_compile or self.model.is_activation_checkpointing
        with TiledConvolutions() if self._tiles and not is_rerun else nullcontext():
            loss, outputs = super().compute_loss(model, dict(inputs), True, num_items_in_batch)
        if self._smoothing and (moves := self._recipe.predicted_moves(inputs, outputs)):
            smooth, sharp = (
                cross_entropy(moves[0].float(), moves[1], reduction="sum", label_smoothing=share)
                for share in (self._smoothing, 0.0)
            )
            loss = loss + (smooth - sharp) / max(len(moves[0]), 1)
        return (loss, outputs) if return_outputs else loss

    def get_batch_samples(self, epoch_iterator: Any, *args: Any, **kwargs: Any) -> Any:
        if self._recipe.needs_live_model:
            epoch_iterator = (self._collator(batch.rows) for batch in epoch_iterator)
        return super().get_batch_samples(epoch_iterator, *args, **kwargs)

    def get_train_dataloader(self) -> DataLoader[Any]:
        args, rows = self.args, self.train_dataset
        if not isinstance(rows, IterableDataset):
            return super().get_train_dataloader()
        seed = None if args.train_sampling_strategy == "sequential" else self._seed
        return self._stream_loader(
            StreamBatches(rows, self._train_batch_size, seed, args.process_index, args.world_size)
        )

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> DataLoader[Any]:
        if isinstance(dataloader.sampler, StreamBatches):
            return self._stream_loader(replace(dataloader.sampler, skipped=num_batches))
        return super().get_resumed_dataloader(dataloader, num_batches)

    def _stream_loader(self, batches: StreamBatches) -> DataLoader[Any]:
        return self._loader(
            AsGiven(), sampler=batches, batch_size=None, collate_fn=self.data_collator
        )

    def _loader(self, rows: Any, **options: Any) -> DataLoader[Any]:
        """Not through Accelerate, which would divide the rows between the ranks."""
        return DataLoader(
            rows,
            num_workers=self.args.dataloader_num_workers,
            pin_memory=self.args.dataloader_pin_memory,
            prefetch_factor=self.args.dataloader_prefetch_factor,
            multiprocessing_context=self.args.dataloader_multiprocessing_context,
            **options,
        )

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        if self.args.train_sampling_strategy != "group_by_length":
            return super()._get_train_sampler(train_dataset)
        games = self.args.train_batch_size * self.args.gradient_accumulation_steps
        self._by_length = ByLength(game_lengths(train_dataset), games, self._seed)
        return self._by_length

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        self._collator.epoch.fill_(kwargs["epoch"])
        if self._by_length:
            self._by_length.epoch = kwargs["epoch"]
        super()._run_epoch(*args, **kwargs)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> DataLoader[Any]:
        """The same batches each time, and on every rank."""
        rows = self.eval_dataset if eval_dataset is None else eval_dataset
        return self._loader(
            rows, batch_size=self.args.eval_batch_size, collate_fn=self._eval_collator
        )

    def evaluation_loop(
        self, dataloader: Any, *args: Any, metric_key_prefix: str = "eval", **kwargs: Any
    ) -> EvalLoopOutput:
        if hasattr(self.optimizer, "eval"):  # a schedule-free one swaps its average in
            self.optimizer.eval()
        means = {f"{metric_key_prefix}_{name}": v for name, v in self.measure(dataloader).items()}
        return EvalLoopOutput(np.empty(0), None, means, len(dataloader.dataset))

    @torch.no_grad()
    def measure(self, dataloader: Any) -> dict[str, float]:
        """The mean loss and the recipe's measures. Only sums are kept, never logits."""
        sums: dict[str, Tensor] = {}
        counts: Counter[str] = Counter()
        self.model.eval()
        for batch in map(self._prepare_inputs, dataloader):
            for board in by_size(batch):
                loss, outputs = self.compute_loss(self.model, board, return_outputs=True)
                rows = len(next(iter(board.values())))
                found = {"loss": loss.expand(rows)} | self._recipe.measures(board, outputs)
                for name, values in found.items():
                    sums[name] = values.float().sum() + sums.get(name, 0)
                    counts[name] += len(values)
        return {  # ranks must agree to the last bit, since a schedule may follow these
            name: float(self.accelerator.reduce(total, "mean")) / counts[name]
            for name, total in sums.items()
            if counts[name]
        }
