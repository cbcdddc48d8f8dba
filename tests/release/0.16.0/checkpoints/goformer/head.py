"""From a move's hidden state to the next token's logits, with the board's geometry built in."""

from torch import Tensor, nn
from torch.nn import functional
from transformers.cache_utils import Cache

from .configuration_goformer import GoFormerConfig
from .geometry import OFFSETS, PASS, PLANES, POINTS, History, folded_window_table, offset_table
from .memory import GoFormerMemory, color_signs

_REPLAY_PENALTY = 6  # a point that was played before is seldom free, let alone a good move


class GoFormerSecondLook(nn.Module):
    """Rescores the best few points from what was played around each."""

    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__()
        self.count, self.radius = config.num_candidates, config.candidate_radius
        self.board_size, width = config.board_size, config.candidate_size
        self.window = nn.Linear((2 * self.radius + 1) ** 2 * PLANES, width, bias=False)
        self.place = nn.Embedding(POINTS, width)
        self.context = nn.Linear(config.hidden_size, width)
        self.mixes = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.score_out = nn.Linear(config.hidden_size, width)

    def forward(self, hidden: Tensor, logits: Tensor, history: History) -> Tensor:
        best, points = logits[..., :POINTS].detach().topk(self.count + 1)
        # The correction fades out toward the cut, so a rounding error cannot make a logit jump.
        fade, points = (2 * (best[..., :-1] - best[..., -1:])).tanh(), points[..., :-1]
        windows, places = folded_window_table(self.radius, self.board_size, hidden.device)
        seen = self.window(history.around(functional.embedding(points, windows)))
        place = self.place.weight.index_select(0, places[points].flatten()).view_as(seen)
        seen = (seen + place.to(seen.dtype) + self.context(hidden)[:, :, None]).relu()
        for mix in self.mixes:
            seen = seen + mix(seen).relu()  # [batch, queries, count, width]
        scores = (seen * self.score_out(hidden)[:, :, None]).sum(-1) * seen.shape[-1] ** -0.5
        return logits.scatter_add(2, points, (fade * scores).to(logits.dtype))


class GoFormerHead(nn.Module):
    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__()
        self.widths = [config.memory_size, 1, 1, *[OFFSETS] * config.num_offsets]
        self.token_out = nn.Linear(config.hidden_size, config.vocab_size)
        self.geometry_out = nn.Linear(config.hidden_size, sum(self.widths))
        slot = 2 * config.num_hidden_layers
        self.memory = GoFormerMemory(config, slot) if config.memory_size else None
        self.second_look = GoFormerSecondLook(config) if config.num_candidates else None

    def forward(
        self,
        hidden: Tensor,
        history: History,
        cache: Cache | None,
        memories: list[Tensor] | None = None,
    ) -> Tensor:
        by_channel, if_own, if_other, *by_offset = self.geometry_out(hidden).split(self.widths, -1)
        own, other = history.planes[..., 0], history.planes[..., 1]
        extra = own * (if_own - _REPLAY_PENALTY) + other * (if_other - _REPLAY_PENALTY)
        for back, table in enumerate(by_offset):
            offsets = functional.embedding(history.point(back), offset_table(hidden.device))
            extra = extra + table.gather(2, offsets)
        if self.memory:
            signs = color_signs(history, self.memory.channels, by_channel.dtype)
            weights = (0.5 + by_channel[..., None]) * signs
            remembered = (self.memory(hidden, history, cache, memories) * weights).sum(2)
            extra = extra + functional.pad(remembered[..., :POINTS], (0, 1))
        logits = self.token_out(hidden)
        logits = logits + functional.pad(extra, (0, logits.shape[-1] - PASS - 1))
        logits = logits.to(self.token_out.weight.dtype)  # mixed precision would blur the ranking
        return self.second_look(hidden, logits, history) if self.second_look else logits
