"""The ways in which a run ends early: it diverges, its time is up, or a checkpoint fails."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import torch
from safetensors import SafetensorError
from torch.optim.lr_scheduler import LambdaLR

from goformer.errors import GoformerError, first_line
from goformer.models.recipe import PausingTrainer
from goformer.training.output import latest_checkpoint

# Finite but absurd counts as diverged too. Guessing costs about 10 nats.
_LARGEST_NORM, _LARGEST_LOSS = 1e6, 1e3
_TRY_AGAIN = 75  # EX_TEMPFAIL


class UnfinishedRun(SystemExit):
    """`train` stopped at a checkpoint, and the same call goes on. Uncaught, it exits with 75."""

    def __init__(self, checkpoint: str, step: int, max_steps: int) -> None:
        super().__init__(checkpoint, step, max_steps)
        self.code = _TRY_AGAIN
        self.checkpoint, self.step, self.max_steps = checkpoint, step, max_steps

    def __str__(self) -> str:
        return f"stopped after step {self.step:,} of {self.max_steps:,}, at {self.checkpoint}"


@contextmanager
def file_errors(path: object, fault: str) -> Iterator[None]:
    """torch and safetensors report a full disk or a cut file by errors of their own."""
    try:
        yield
    except (OSError, RuntimeError, EOFError, SafetensorError, pickle.UnpicklingError) as error:
        raise GoformerError(f"{path} {fault}: {first_line(error)}") from None


class StoppingTrainer(PausingTrainer):
    """Saves only sound weights, and raises `FloatingPointError` for others. Ranks stop together.

    Args:
        deadline: by `time.monotonic`.

    Attributes:
        card: gives each checkpoint's, so that a model which starts from one keeps the credits.
    """

    card: Callable[[], str] | None = None
    model: Any
    optimizer: Any

    def __init__(self, *, deadline: float | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._deadline = deadline
        self._last_batch: dict[str, Any] | None = None

    def is_out_of_time(self) -> bool:
        return self._deadline is not None and self._on_any_rank(time.monotonic() >= self._deadline)

    def pause(self) -> NoReturn:
        folder = self._checkpoint_folder()
        if self._on_any_rank(latest_checkpoint(folder.parent) != str(folder)):
            self._save_checkpoint(self.model_wrapped, None)
        self.accelerator.wait_for_everyone()
        raise UnfinishedRun(str(folder), self.state.global_step, self.state.max_steps)

    def train(self, *args: Any, **kwargs: Any) -> Any:
        try:
            result = super().train(*args, **kwargs)
        except (FloatingPointError, UnfinishedRun):  # loggers and the progress bar must close
            self.callback_handler.on_train_end(self.args, self.state, self.control)
            raise
        if self.state.global_step < self.state.max_steps:  # as `enable_jit_checkpoint` leaves it
            self.pause()
        self._check_loss()
        return result

    def training_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        self._last_batch = inputs
        return super().training_step(model, inputs, *args, **kwargs)

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        if self.state.global_step < self.state.max_steps:
            super()._run_epoch(*args, **kwargs)
        else:  # Trainer looks only after a step, so a run resumed at its end would take one more
            self.control.should_training_stop = True

    def _maybe_log_save_evaluate(self, *args: Any, **kwargs: Any) -> None:
        """Trainer calls this after every step."""
        norm = torch.nn.utils.get_total_norm([w.detach() for w in self.model.parameters()])
        if self._on_any_rank(not norm < _LARGEST_NORM):
            raise FloatingPointError
        super()._maybe_log_save_evaluate(*args, **kwargs)
        if self.state.global_step < self.state.max_steps and self.is_out_of_time():
            self.pause()

    def _check_loss(self) -> None:
        """Try the new weights on the last batch: a checkpoint pushes an older one out."""
        if self._last_batch is None:
            return
        device = self.args.device
        devices = [] if device.type == "cpu" else [device]
        buffers = [(buffer, buffer.clone()) for buffer in self.model.buffers()]
        with torch.no_grad(), torch.random.fork_rng(devices, device_type=device.type):
            loss = self.model.train()(**self._prepare_inputs(self._last_batch)).loss
            for buffer, before in buffers:  # batch norm has counted that batch already
                buffer.copy_(before)
        if self._on_any_rank(not loss < _LARGEST_LOSS):
            raise FloatingPointError

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        self._check_loss()
        with file_errors(self._checkpoint_folder(), "cannot be written"):
            super()._save_checkpoint(*args, **kwargs)
            if self.card and self.args.should_save:
                (self._checkpoint_folder() / "README.md").write_text(self.card(), encoding="utf-8")

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        with file_errors(resume_from_checkpoint, "cannot be resumed"):
            super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        """At today's learning rate, so that a diverged run can go on at a lower one."""
        if checkpoint and not Path(checkpoint, "scheduler.pt").exists():
            message = f"{checkpoint} holds only weights: the optimizer and its schedule start anew"
            warnings.warn(message, stacklevel=2)
        with file_errors(checkpoint, "cannot be resumed"):
            super()._load_optimizer_and_scheduler(checkpoint)
        schedule, rate = self.lr_scheduler, self.args.learning_rate
        if isinstance(schedule, LambdaLR):
            schedule.base_lrs = [rate] * len(schedule.base_lrs)
            groups = schedule.optimizer.param_groups
            for group, share in zip(groups, schedule.lr_lambdas, strict=True):
                group.update(initial_lr=rate, lr=rate * share(schedule.last_epoch))

    def _checkpoint_folder(self) -> Path:
        return Path(str(self.args.output_dir), f"checkpoint-{self.state.global_step}")

    def _on_any_rank(self, is_so: bool) -> bool:
        if self.args.world_size == 1:
            return is_so
        votes = torch.tensor(float(is_so), device=self.args.device)
        return bool(self.accelerator.reduce(votes, "sum"))
