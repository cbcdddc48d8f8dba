"""What the `go-` pipelines share. This travels with an exported model."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from transformers import Pipeline

from goformer.models.judging_policy import JudgingPolicy
from goformer.models.policy import Policy, ranked_moves
from goformer.records import Game
from goformer.records.positions import is_one_position, position_of
from goformer.rules import to_vertex

_READING = {"move", "size", "rules", "komi"}


@dataclass
class _One:
    """Keeps transformers from taking a list of moves for a batch."""

    position: Any


class GoPipeline(Pipeline):
    """Takes a record's text, a list of moves or a `Game`; or a list of those.

    `move` picks an earlier position. `size` is for moves and PGN text, and `rules` and `komi` take
    the place of a record's own.
    """

    task_name: ClassVar[str]
    _load_processor = _load_image_processor = False  # type: ignore[assignment]
    _load_feature_extractor = _load_tokenizer = False  # type: ignore[assignment]

    def __call__(self, inputs: Any, *more: Any, **options: Any) -> Any:
        return super().__call__(
            _One(inputs) if is_one_position(inputs) else inputs, *more, **options
        )

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], ...]:
        return {name: options.pop(name) for name in options.keys() & _READING}, options, {}

    def preprocess(  # type: ignore[override]
        self, given: Any, move: int | None = None, size: int | None = None, **terms: Any
    ) -> dict[str, Game]:
        size = size or getattr(self.model.config, "board_size", 19)
        game = position_of(given.position if isinstance(given, _One) else given, size).under(
            **terms
        )
        return {"game": game if move is None else game.upto(move)}

    def postprocess(self, outputs: Any) -> Any:  # type: ignore[override]
        return outputs["result"]


class GoMovePipeline(GoPipeline):
    """The `top_k` best legal moves, as `[{"move": "Q16", "probability": 0.31}, ...]`.

    If the model judges, the first also has the position's `black_lead`, `black_win_rate` and
    `ownership`.
    """

    task_name = "go-move"

    @abstractmethod
    def make_policy(self) -> Policy: ...

    @cached_property
    def _policy(self) -> Policy:
        return self.make_policy()

    def _forward(self, inputs: Any, top_k: int | None = 5) -> Any:  # type: ignore[override]
        game, judged = inputs["game"].flattened(), {}
        self._policy.check_size(game.size)
        if isinstance(self._policy, JudgingPolicy):
            seen = self._policy.evaluate([game])
            chances, found = seen.probabilities[0], seen.judgement()
            judged = {"black_lead": found.black_lead, "black_win_rate": found.black_win_rate}
            judged["ownership"] = None if found.ownership is None else found.ownership.tolist()  # type: ignore[assignment]
        else:
            chances = self._policy.probabilities([game])[0]
        best = [
            {"move": to_vertex(point, game.size), "probability": chance}
            for point, chance in ranked_moves(game, chances)[:top_k]
        ]
        return {"result": [each | judged for each in best[:1]] + best[1:]}
