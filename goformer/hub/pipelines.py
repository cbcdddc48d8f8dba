"""`pipeline("go-move")` and `pipeline("go-territory")`, which take SGF or PGN text or a `Game`."""

from dataclasses import asdict
from functools import cache, cached_property
from typing import Any

from transformers import AutoModel, AutoModelForCausalLM, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from goformer.bundled import checkpoint
from goformer.models.loading import register_models
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.records import Game, parse_games
from goformer.review.territory import predict_territory


class _GoPipeline(Pipeline):
    """Reads one position. `move` picks an earlier one, and `size` is that of PGN text."""

    _load_processor = _load_image_processor = False  # type: ignore[assignment]
    _load_feature_extractor = _load_tokenizer = False  # type: ignore[assignment]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        reading = {name: options.pop(name) for name in options.keys() & {"move", "size"}}
        return reading, options, {}

    def preprocess(  # type: ignore[override]
        self, record: str | bytes | Game, move: int | None = None, size: int | None = None
    ) -> dict[str, Game]:
        size = size or getattr(self.model.config, "board_size", 19)
        game = record if isinstance(record, Game) else next(parse_games(record, size=size))
        return {"game": game if move is None else game.upto(move)}

    def postprocess(self, outputs: Any) -> Any:  # type: ignore[override]
        return outputs["result"]


class GoMovePipeline(_GoPipeline):
    """The `top_k` best legal moves, as `[{"move": "Q16", "probability": 0.31}, ...]`."""

    @cached_property
    def _player(self) -> Player:
        return load_player(self.model)

    def _forward(self, inputs: Any, top_k: int | None = 5) -> Any:  # type: ignore[override]
        best = self._player.suggest(inputs["game"])[:top_k]
        return {"result": [{"move": s.move, "probability": s.probability} for s in best]}


class GoTerritoryPipeline(_GoPipeline):
    """`stones`, `ownership`, `score` and `endings`, as in `predict_territory`, in plain lists."""

    def _forward(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        seen = asdict(predict_territory(inputs["game"], self.model, **options))  # type: ignore[arg-type]
        return {"result": {k: v if k == "score" else v.tolist() for k, v in seen.items()}}


def register() -> None:
    """Make the models known to the Auto classes, and the two tasks to `pipeline`."""
    register_models()
    _register_tasks()


@cache
def _register_tasks() -> None:
    for task, pipeline, default in (
        ("go-move", GoMovePipeline, DEFAULT_PLAYER),
        ("go-territory", GoTerritoryPipeline, "ising-stages"),
    ):
        PIPELINE_REGISTRY.register_pipeline(
            task,
            pipeline_class=pipeline,
            pt_model=(AutoModelForCausalLM, AutoModel),  # type: ignore[arg-type]
            default={"model": (checkpoint(default), "main")},
        )
