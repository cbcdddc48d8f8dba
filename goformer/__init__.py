"""The game of Go in Hugging Face style.

Names are imported when they are first used, so `import goformer` does not load torch.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.1.0"

# In a checkout, `ising/`, `tokenizer/`, `data_scripts/` and `model_cards/` lie beside this folder.
_CHECKOUT = Path(__file__).parent.parent
if not (Path(__file__).parent / "ising").exists() and (_CHECKOUT / "pyproject.toml").exists():
    __path__.append(str(_CHECKOUT))

_EXPORTS = {
    "_checkpoints": ("bundled_models", "checkpoint"),
    "data": ("load_games",),
    "data_scripts": ("GameFilter", "add_ownership", "build_dataset", "self_play"),
    "errors": ("GoformerError", "IllegalMoveError", "InvalidMoveError", "RecordError"),
    "evaluation": ("compare_players", "evaluate", "play_game", "run_match", "run_tournament"),
    "evaluation.review": ("review_game",),
    "evaluation.territory": ("predict_territory",),
    "hub.pipelines": ("register",),
    "hub.sharing": ("export_model", "push"),
    "ising": ("IsingConfig", "IsingModel"),
    "models.darkforest": (
        "DarkforestCollator",
        "DarkforestConfig",
        "DarkforestFeatureExtractor",
        "DarkforestModel",
    ),
    "models.goformer": (
        "GoFormerCollator",
        "GoFormerConfig",
        "GoFormerForCausalLM",
        "LegalMovesLogitsProcessor",
    ),
    "models.ising": ("IsingCollator",),
    "models.loading": ("load_model",),
    "models.patterns": ("PatternCollator", "PatternConfig", "PatternModel"),
    "players": ("Player", "Policy", "Suggestion", "load_player"),
    "records": ("Game", "parse_games", "read_games"),
    "rules": ("Board", "Color", "Move"),
    "tokenizer": ("GoTokenizer",),
    "training": ("train",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'goformer' has no attribute {name!r}")
    return getattr(import_module(f"goformer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
