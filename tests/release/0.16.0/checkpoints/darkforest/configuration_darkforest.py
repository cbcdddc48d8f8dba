"""Darkforest's settings."""

from typing import Any

from transformers import PreTrainedConfig

PRESETS: dict[str, dict[str, Any]] = {
    "cpu": {},
    "small": {"first_size": 96, "hidden_size": 96, "num_hidden_layers": 20},
    "base": {"first_size": 192, "hidden_size": 192, "num_hidden_layers": 30},
    "published": {  # 12 layers with the first and the last, and 12.3M parameters
        "planes": "extended",
        "first_size": 92,
        "hidden_size": 384,
        "num_hidden_layers": 10,
        "residual": False,
        "global_pooling": False,
    },
}


class DarkforestConfig(PreTrainedConfig):
    """The defaults are those of the `cpu` preset.

    Args:
        planes: `standard` (21), `extended` (25), `tactical` (33) or `chains` (48).
        num_moves: k, the number of moves ahead that the model predicts.
        first_size: channels of the first, 5×5 layer.
        hidden_size, num_hidden_layers: the 3×3 layers between the first and the last.
        residual: join those layers in pairs, with a skip around each.
        global_pooling: give each pair a bias computed from the whole board.
        dan_levels: the opponents' ranks that it has learned, from 0 (kyu) to 9. Training sets them.
        format_version: the checkpoint format.
    """

    model_type = "darkforest"

    planes: str = "tactical"
    num_moves: int = 3
    first_size: int = 32
    hidden_size: int = 32
    num_hidden_layers: int = 8
    residual: bool = True
    global_pooling: bool = True
    dan_levels: list[int] | None = None
    format_version: int = 1

    @property
    def num_planes(self) -> int:
        counts = {"standard": 21, "extended": 25, "tactical": 33, "chains": 48}
        if self.planes not in counts:
            raise ValueError(f"planes must be one of {', '.join(counts)}, not {self.planes!r}")
        return counts[self.planes]

    @classmethod
    def from_preset(cls, name: str, **overrides: Any) -> "DarkforestConfig":
        """`cpu`, `small`, `base` or `published`."""
        return cls(**PRESETS[name] | overrides)
