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
from torch.nn import functional
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .configuration_ising import IsingConfig

KERNEL_SIZE = 5
_SITES_AT_ONCE = 4
_STATES_AT_ONCE = {"cpu": 2**16}  # boards × row states in one pass; a CPU's should stay in cache
_FORBIDDEN = -1e9  # the log-weight of a spin against its label
# How many nats a row's states may be pulled apart by the next row before a dtype underflows.
_SAFE_RANGE = {torch.float32: 33.0, torch.float64: 330.0}


@cache
@torch.inference_mode(False)  # a cached table may later serve in training
def _spins(count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """`[2 ** count, count]`: every state of `count` spins, the first being the slowest."""
    shifts = torch.arange(count - 1, -1, -1, device=device)
    return (2 * (torch.arange(2**count, device=device)[:, None] >> shifts & 1) - 1).to(dtype)


@cache
@torch.inference_mode(False)
def _row_bonds(width: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """`[2 ** width, 1]`: Σ s_i s_i+1 along a row in each state."""
    states = torch.arange(2**width, device=device)
    bonds = torch.zeros_like(states)
    for bit in range(width - 1):
        bonds += 1 - 2 * ((states >> bit ^ states >> bit + 1) & 1)
    return bonds.to(dtype)[:, None]


def _row_energy(field: Tensor, labels: Tensor | None, coupling: Tensor) -> Tensor:
    """`[states, batch]`: the terms that lie within a row, from its `[width, batch]` field."""
    width, halves = len(field), []
    for part in slice(width // 2), slice(width // 2, None):
        spins = _spins(len(field[part]), field.dtype, field.device)
        energy = spins @ field[part]
        if labels is not None:
            energy = energy + _FORBIDDEN * (labels[part].abs().sum(0) - spins @ labels[part])
        halves.append(energy)
    along = coupling[0] * _row_bonds(width, field.dtype, field.device)
    return (halves[0][:, None] + halves[1]).flatten(0, 1) + along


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


def _cross(state: Tensor, steps: list[Tensor], in_logs: bool) -> Tensor:
    """Carry `[states, batch]` weights, or their logs, from one row to the next."""
    shape, inner = state.shape, state.shape[1]
    for step in steps:
        kept, new, summed = step.shape
        state = state.reshape(-1, kept, summed, inner)
        if in_logs:
            state = (step[..., None] + state[:, :, None]).logsumexp(3)
        elif inner < 16:  # many tiny products are slower than a copy and one large one
            state = torch.einsum("kns,oksi->okni", step, state)
        else:
            state = step @ state
        inner *= new
    return state.reshape(shape)


def _sum_states(field: Tensor, labels: Tensor | None, coupling: Tensor, in_logs: bool) -> Tensor:
    """log Z for `[rows, width, batch]` fields."""
    steps, scale = _crossings(field.shape[1], coupling), 0.0
    if not in_logs:
        scale = sum(float(step.detach().max()) for step in steps)
        steps = [(step - step.detach().max()).exp() for step in steps]

    def add_row(state: Tensor | None, row_field: Tensor, row: int) -> tuple[Tensor, Tensor]:
        energy = _row_energy(row_field, None if labels is None else labels[row], coupling)
        if in_logs and state is not None:
            energy = energy + _cross(state, steps, True)
        # Scales are constants to autograd: log Z does not depend on them.
        top = energy.detach().amax(0)
        if in_logs:
            return energy - top, top
        weights = (energy - top).exp()
        if state is not None:
            weights = weights * _cross(state, steps, False)
        total = weights.detach().sum(0)
        return weights / total, top + total.log() + scale * (state is not None)

    state, scales = None, []
    for row, row_field in enumerate(field):
        if field.shape[1] > 13 and torch.is_grad_enabled():  # keep one row's steps at a time
            state, row_scale = checkpoint(add_row, state, row_field, row, use_reentrant=False)
        else:
            state, row_scale = add_row(state, row_field, row)
        scales.append(row_scale)
    assert state is not None
    return torch.stack(scales).sum(0) + (state.logsumexp(0) if in_logs else state.sum(0).log())


def log_partition(field: Tensor, coupling: Tensor, labels: Tensor | None = None) -> Tensor:
    """Exact log Z of each `[rows, columns]` field in a batch. Its gradient is the magnetization.

    Args:
        coupling: the orthogonal and the diagonal J.
        labels: sum only over the states that agree with these wherever they are not 0.
    """
    width, given = field.shape[2], field.dtype
    pull = 2 * width * float(coupling[0].detach().abs() + 2 * coupling[1].detach().abs())
    dtype = torch.promote_types(given, torch.float32)
    if pull > _SAFE_RANGE[dtype] and field.device.type != "mps":
        dtype = torch.float64
    field, coupling, in_logs = field.to(dtype), coupling.to(dtype), pull > _SAFE_RANGE[dtype]
    with torch.autocast(field.device.type, enabled=False):
        fixed = None if labels is None else labels.to(dtype).permute(1, 2, 0)
        sums = _sum_states(field.permute(1, 2, 0).contiguous(), fixed, coupling, in_logs)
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


def _symmetry_classes(size: int, lines: int, device: torch.device) -> Tensor:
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
        return self.w[_symmetry_classes(KERNEL_SIZE, KERNEL_SIZE, self.device)]

    @property
    def bias(self) -> Tensor:
        """`[size, size]`: b."""
        size = self.config.board_size
        return self.b[_symmetry_classes(size, size, self.device)]

    @property
    def coupling(self) -> Tensor:
        """The orthogonal and the diagonal J."""
        return self.w.new_zeros(2) if self.J is None else self.J

    def resized(self, size: int) -> "IsingModel":
        """The same model on another board, with the bias counted inward from the edges."""
        twin = IsingModel(IsingConfig(board_size=size, coupled=self.config.coupled))
        lines, weights = (self.config.board_size + 1) // 2, self.state_dict()
        bias = self.b.new_zeros(len(twin.b))
        ours, theirs = (_symmetry_classes(size, n, self.device) for n in (lines, size))
        bias[theirs] = weights["b"][ours]
        twin.load_state_dict(weights | {"b": bias})
        return twin.to(self.device).eval()

    def field(self, stones: Tensor) -> Tensor:
        """h, for `[batch, size, size]` stones."""
        size = self.config.board_size
        if stones.ndim != 3 or stones.shape[1:] != (size, size):
            raise ValueError(f"stones must be [batch, {size}, {size}], not {list(stones.shape)}")
        with torch.autocast(self.device.type, enabled=False):
            planes, kernel = stones.to(self.w)[:, None], self.kernel[None, None]
            return functional.conv2d(planes, kernel, padding=KERNEL_SIZE // 2)[:, 0] + self.bias

    def log_partition(self, stones: Tensor, temperature: float = 1.0) -> Tensor:
        """`[batch]`: exact log Z."""
        return log_partition(self.field(stones) / temperature, self.coupling / temperature)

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
