"""An Ising model of territory, with exact inference up to 19×19. It needs only torch.

    P(s | X) = exp(Σ h_i s_i + Σ J_ij s_i s_j) / Z,        h = w * X + b

A spin `s` is a point's final owner and `X` the stones, both +1 for the player to move. The 5×5
kernel `w`, the bias `b` and the coupling `J` (orthogonal and diagonal) respect the board's
symmetries, which leaves 6 + 15 + 2 parameters on 9×9.

Z is summed row by row. The transfer matrix between two rows is never built. Spins are summed out
a few sites at a time over a window of width + 1 spins, so each step is a small matrix product.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_ising import IsingConfig

KERNEL_SIZE = 5
_SITES_AT_ONCE = 4
_STATES_AT_ONCE = {"cpu": 2**18}  # boards × row states in one pass; a CPU's should stay in cache
_FORBIDDEN = -1e9  # the log-weight of a spin against its label
# How many nats a row's states may be pulled apart by the next row before a dtype underflows.
_SAFE_RANGE = {torch.float32: 33.0, torch.float64: 330.0}


@cache
@torch.inference_mode(False)  # a cached table may later serve in training
def _spins(count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """`[2 ** count, count]`: every state of `count` spins, the first being the slowest."""
    shifts = torch.arange(count - 1, -1, -1, device=device)
    return (2 * (torch.arange(2**count, device=device)[:, None] >> shifts & 1) - 1).to(dtype)


def _row_energies(field: Tensor, labels: Tensor | None, coupling: Tensor) -> tuple[Tensor, Tensor]:
    """The terms that lie within each row of a `[rows, width, batch]` field, in two small halves.

    They share the middle spin: `[rows, left, 2, 1, batch]` and `[rows, 1, 2, right, batch]`.
    """
    rows, width, batch = field.shape
    middle, halves = (width - 1) // 2, []
    for part, shared in (slice(middle + 1), 0), (slice(middle + 1, None), 1):
        spins = _spins(field[:, part].shape[1] + shared, field.dtype, field.device)
        energy = spins[:, shared:] @ field[:, part]
        if labels is not None:
            against = labels[:, part].abs().sum(1, True) - spins[:, shared:] @ labels[:, part]
            energy = energy + _FORBIDDEN * against
        halves.append(energy + coupling[0] * (spins[:, 1:] * spins[:, :-1]).sum(1, True))
    return halves[0].view(rows, -1, 2, 1, batch), halves[1].view(rows, 1, 2, -1, batch)


def _crossings(width: int, coupling: Tensor) -> list[Tensor]:
    """The bonds between two rows, as steps from right to left.

    A step brings in some spins of the new row and sums out the old spins that then have no bonds
    left. Its energies are `[kept, new, summed]`, where `kept` is the state of the two old
    spins that both it and the next step touch.
    """
    steps, old_end, new_end = [], width, width
    while new_end:
        old_start = old_end - _SITES_AT_ONCE if old_end > _SITES_AT_ONCE + 1 else 0
        new_start = max(old_start - 1, 0)
        first = max(new_start - 1, 0)
        old, new = (torch.arange(*ends) for ends in ((first, old_end), (new_start, new_end)))
        distance = (new[:, None] - old).abs().to(coupling.device)
        bonds = coupling[0] * (distance == 0) + coupling[1] * (distance == 1)
        spins = [_spins(len(sites), coupling.dtype, coupling.device) for sites in (new, old)]
        energy = spins[0] @ bonds @ spins[1].T
        steps.append(energy.view(len(energy), 2 ** (old_start - first), -1).transpose(0, 1))
        old_end, new_end = old_start, new_start
    return steps


def _multiply(step: Tensor, state: Tensor) -> Tensor:
    """`[kept, new, summed]` times `[outer, kept, summed, inner]`."""
    if state.shape[3] < 16:  # many tiny products are slower than a copy and one large one
        return torch.einsum("kns,oksi->okni", step, state).contiguous()
    return step @ state


def _step_inputs(state: Tensor, steps: list[Tensor]) -> list[Tensor]:
    """A row's weights as each step takes them, on their way to the next row."""
    inputs, inner = [], state.shape[-1]
    for number, step in enumerate(steps):
        state = _multiply(steps[number - 1], state) if number else state
        state = state.view(-1, step.shape[0], step.shape[2], inner)
        inputs.append(state)
        inner *= step.shape[1]
    return inputs


class _ScaledSum(torch.autograd.Function):
    """log Z from row and step energies of at most 0, by the forward-backward algorithm.

    Autograd would keep every step of every row, which is twice as slow, and on 19×19 too large.
    """

    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor, *energies: Tensor) -> Tensor:
        left, right, steps = left.exp(), right.exp(), [e.exp().contiguous() for e in energies]
        states: list[Tensor] = []
        totals = []
        for row in range(len(left)):
            state = left[row] * right[row]
            if row:
                state *= _multiply(steps[-1], _step_inputs(states[-1], steps)[-1]).view_as(state)
            totals.append(state.flatten(0, 2).sum(0))
            states.append(state.div_(totals[-1]))
        context.sweep = left, right, steps, states, totals
        return torch.stack(totals).log().sum(0)

    @staticmethod
    @once_differentiable
    def backward(context: Any, below: Tensor) -> tuple[Tensor, ...]:
        left, right, steps, states, totals = context.sweep
        by_left, by_right, *by_step = map(torch.zeros_like, (left, right, *steps))
        # `below` sums the rows under this one, so its product with the state is a probability.
        for row in reversed(range(len(left))):
            chances = states[row] * below
            by_left[row], by_right[row] = chances.sum(2, True), chances.sum(0, True)
            if not row:
                break
            below = torch.mul(left[row] / totals[row], right[row], out=chances).mul_(below)
            inputs = _step_inputs(states[row - 1], steps)
            for step, taken, gradient in reversed(list(zip(steps, inputs, by_step, strict=True))):
                below = below.view(*taken.shape[:2], -1, taken.shape[3])
                if context.needs_input_grad[2]:
                    gradient += step * _correlate(below, taken)
                below = _multiply(step.mT, below)
            below = below.view_as(chances)
        return by_left, by_right, *by_step


def _correlate(new: Tensor, summed: Tensor) -> Tensor:
    """`[kept, new, summed]`: the gradient of a step's weights."""
    if new.shape[3] < 16:
        return torch.einsum("okni,oksi->kns", new, summed)
    return (new @ summed.mT).sum(0)


def _scaled_sum(*energies: Tensor) -> Tensor:
    """log Z by products of weights. The scales are constants: log Z does not depend on them."""
    halves, steps = energies[:2], energies[2:]
    row_tops = [half.detach().amax((1, 2, 3), True) for half in halves]
    step_tops = [step.detach().max() for step in steps]
    scale = (row_tops[0] + row_tops[1]).sum(0).flatten() + (len(halves[0]) - 1) * sum(step_tops)
    return scale + _ScaledSum.apply(*map(torch.sub, energies, row_tops + step_tops))


def _sum_in_logs(left: Tensor, right: Tensor, *steps: Tensor) -> Tensor:
    """log Z where the coupling is so strong that weights would underflow. It is far slower."""

    def cross(state: Tensor) -> Tensor:
        shape, inner = state.shape, state.shape[1]
        for step in steps:
            kept, new, summed = step.shape
            state = (step[..., None] + state.reshape(-1, kept, 1, summed, inner)).logsumexp(3)
            inner *= new
        return state.reshape(shape)

    state = (left[0] + right[0]).flatten(0, 2)
    for row in range(1, len(left)):
        above = checkpoint(cross, state, use_reentrant=False)
        state = (left[row] + right[row]).flatten(0, 2) + above
    return state.logsumexp(0)


def log_partition(field: Tensor, coupling: Tensor, labels: Tensor | None = None) -> Tensor:
    """Exact log Z of each `[rows, columns]` field in a batch. Its gradient is the magnetization.

    Args:
        coupling: the orthogonal and the diagonal J.
        labels: sum only over the states that agree with these wherever they are not 0.
    """
    width, given = field.shape[2], field.dtype
    pull = 2 * (width + 1) * float(coupling[0].detach().abs() + 2 * coupling[1].detach().abs())
    dtype = torch.promote_types(given, torch.float32)
    if pull > _SAFE_RANGE[dtype] and field.device.type != "mps":
        dtype = torch.float64
    field, coupling = field.to(dtype).permute(1, 2, 0).contiguous(), coupling.to(dtype)
    summing = _sum_in_logs if pull > _SAFE_RANGE[dtype] else _scaled_sum
    with torch.autocast(field.device.type, enabled=False):
        fixed = None if labels is None else labels.to(dtype).permute(1, 2, 0)
        sums = summing(*_row_energies(field, fixed, coupling), *_crossings(width, coupling))
    return sums.to(torch.promote_types(given, torch.float32))


def local_field(spins: Tensor, coupling: Tensor) -> Tensor:
    """Σ_j J_ij s_j at each point of `[batch, rows, columns]`."""
    padded = functional.pad(spins, (1, 1, 1, 1))
    beside = padded[:, :, :-2] + padded[:, :, 2:]
    sides = beside[:, 1:-1] + padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1]
    return coupling[0] * sides + coupling[1] * (beside[:, :-2] + beside[:, 2:])


def _sum_with_gradient(
    field: Tensor, coupling: Tensor, labels: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Σ log Z over the batch, and the magnetizations.

    The gradient is taken at once, a few boards at a time, so memory does not grow with the batch.
    """
    boards = max(1, _STATES_AT_ONCE.get(field.device.type, 2**24) >> field.shape[2])
    wants_coupling = coupling.requires_grad and torch.is_grad_enabled()
    values, by_field = [], []
    with torch.inference_mode(False), torch.enable_grad():
        bonds = coupling.detach().clone().requires_grad_(wants_coupling)
        for start in range(0, len(field), boards):
            part = field[start : start + boards].detach().clone().requires_grad_()
            fixed = None if labels is None else labels[start : start + boards].clone()
            value = log_partition(part, bonds, fixed)
            value.sum().backward()
            values.append(value.detach())
            by_field.append(part.grad)
    magnetization = torch.cat(by_field)  # type: ignore[arg-type]
    total = torch.cat(values).sum() + (magnetization * (field - field.detach())).sum()
    if bonds.grad is not None:
        total = total + (bonds.grad * (coupling - coupling.detach())).sum()
    return total, magnetization.clamp(-1, 1)


@dataclass
class IsingOutput(ModelOutput):
    """
    Attributes:
        loss: negative log-likelihood per labelled point, with neutral points summed out.
        magnetization: `[batch, size, size]`, exact <s_i>. The player to move owns a point with
            probability (1 + m) / 2. It has no gradient, and pseudo-likelihood training skips it.
    """

    loss: Tensor | None = None
    magnetization: Tensor | None = None


def symmetry_classes(size: int, lines: int, device: torch.device) -> Tensor:
    """`[size, size]`: a number for each pair of distances from the edges, up to `lines` of them."""
    line = torch.arange(size, device=device)
    line = torch.minimum(line, size - 1 - line).clamp(max=lines - 1)
    near, far = torch.minimum(line[:, None], line), torch.maximum(line[:, None], line)
    return far * (far + 1) // 2 + near


class IsingModel(PreTrainedModel):
    """Predicts each point's final owner from the stones.

    >>> model = IsingModel(IsingConfig(board_size=9))
    >>> model.num_parameters(), model(stones=torch.zeros(1, 9, 9)).magnetization.shape
    (23, torch.Size([1, 9, 9]))
    """

    config: IsingConfig
    config_class = IsingConfig
    main_input_name = "stones"
    accepts_loss_kwargs = False

    def __init__(self, config: IsingConfig) -> None:
        super().__init__(config)
        if not 2 <= config.board_size <= 19 or config.objective not in ("exact", "pseudo"):
            raise ValueError("board_size must be 2 to 19, and objective `exact` or `pseudo`")
        lines = (config.board_size + 1) // 2
        self.w = nn.Parameter(torch.empty(6))  # from the kernel's corner to its centre
        self.b = nn.Parameter(torch.empty(lines * (lines + 1) // 2))
        self.J = nn.Parameter(torch.empty(2)) if config.coupled else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        for parameter in module.parameters():
            init.zeros_(parameter)

    @property
    def kernel(self) -> Tensor:
        """`[5, 5]`: w."""
        return self.w[symmetry_classes(KERNEL_SIZE, KERNEL_SIZE, self.w.device)]

    @property
    def bias(self) -> Tensor:
        """`[size, size]`: b."""
        size = self.config.board_size
        return self.b[symmetry_classes(size, size, self.w.device)]

    @property
    def coupling(self) -> Tensor:
        """The orthogonal and the diagonal J."""
        return self.w.new_zeros(2) if self.J is None else self.J

    def resized(self, size: int) -> "IsingModel":
        """The same model on another board, with the bias counted inward from the edges."""
        twin = IsingModel(IsingConfig(board_size=size, coupled=self.config.coupled))
        lines, weights = (self.config.board_size + 1) // 2, self.state_dict()
        bias = self.b.new_zeros(len(twin.b))
        ours, theirs = (symmetry_classes(size, n, self.device) for n in (lines, size))
        bias[theirs] = weights["b"][ours]
        twin.load_state_dict(weights | {"b": bias})
        return twin.to(self.device).eval()

    def field(self, stones: Tensor) -> Tensor:
        """h, for `[batch, size, size]` stones."""
        size = self.config.board_size
        if stones.ndim != 3 or stones.shape[1:] != (size, size):
            raise ValueError(f"stones must be [batch, {size}, {size}], not {list(stones.shape)}")
        with torch.autocast(self.w.device.type, enabled=False):
            # As one product, whose gradient is quicker than conv2d's with a single channel.
            padded = functional.pad(stones.to(self.w), (KERNEL_SIZE // 2,) * 4)
            windows = padded.unfold(1, KERNEL_SIZE, 1).unfold(2, KERNEL_SIZE, 1)
            return windows.flatten(3) @ self.kernel.flatten() + self.bias

    def log_partition(self, stones: Tensor, temperature: float = 1.0) -> Tensor:
        """`[batch]`: exact log Z."""
        return log_partition(self.field(stones) / temperature, self.coupling / temperature)

    @can_return_tuple
    def forward(
        self, stones: Tensor, labels: Tensor | None = None, temperature: float = 1.0, **kwargs: Any
    ) -> IsingOutput:
        """`stones` and `labels` are `[batch, size, size]` of +1 (the player to move), -1 and 0."""
        if not temperature > 0:
            raise ValueError(f"temperature must be positive, not {temperature}")
        field = self.field(torch.as_tensor(stones)) / temperature
        coupling = self.coupling / temperature
        if labels is None:
            field, coupling = field.detach(), coupling.detach()
            if self.J is None:
                return IsingOutput(magnetization=field.tanh())
            return IsingOutput(magnetization=_sum_with_gradient(field, coupling)[1])
        labels = torch.as_tensor(labels).to(field)
        if labels.shape != field.shape or ((labels != 0) & (labels.abs() != 1)).any():
            raise ValueError("labels must have the shape of the stones, and hold +1, -1 or 0")
        points = labels.abs().sum().clamp(min=1)
        if self.J is None or (self.training and self.config.objective == "pseudo"):
            # Without coupling this is the exact likelihood too.
            pulls = 2 * labels * (field + local_field(labels, coupling))
            loss = -(functional.logsigmoid(pulls) * labels.abs()).sum() / points
            return IsingOutput(loss, field.detach().tanh() if self.J is None else None)
        log_z, magnetization = _sum_with_gradient(field, coupling)
        # Where every point is labelled, there is only one state to sum.
        is_open = (labels == 0).any(2).any(1)
        whole = labels[~is_open]
        fixed = (whole * (field[~is_open] + local_field(whole, coupling) / 2)).sum()
        if is_open.any():
            fixed = fixed + _sum_with_gradient(field[is_open], coupling, labels[is_open])[0]
        return IsingOutput((log_z - fixed) / points, magnetization)


# Saved checkpoints then carry this code, and load where the package is not installed.
IsingConfig.register_for_auto_class()
IsingModel.register_for_auto_class("AutoModel")
