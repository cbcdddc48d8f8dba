"""A causal language model with the Go vocabulary, as a policy."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import DynamicCache, PreTrainedModel

from goformer.errors import ModelError
from goformer.models.goformer.conditioning import RANK, added_ids, asked_id, rank_token
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.memory import forget_memories
from goformer.models.judging_policy import JudgingPolicy
from goformer.models.policy import Policy
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.rules import Color, pass_index
from goformer.search.judgement import Evaluation, Judgement
from goformer.tokenizer.vocabulary import move_ids

_TOKENS_PER_TURN = 3  # Black's move, White's, and one `>`
_PIECE = 1024  # tokens that GoFormer reads at once, and whose memories are kept for taking back


class LanguageModelPolicy(Policy):
    """Marks the side to move with `>`, whoever won. One forward pass ranks every move.

    It keeps the keys and values of its last text for each side, so a move costs only the new
    tokens. A stock model whose context is too short reads the latest moves; GoFormer reads all.

    Args:
        rank: play as this rank; by default as the record's for the side to move, if it is learned.
        condition: play as in games with this value in the column that the model was trained with.
    """

    sees_board = False

    def __init__(
        self, model: PreTrainedModel, rank: str | None = None, condition: str | None = None
    ) -> None:
        if model.get_output_embeddings() is None:
            raise ModelError(f"a {type(model).__name__} cannot play: it has no head for moves")
        self.model = model.eval()
        self.board_size: int = getattr(model.config, "board_size", 19)
        is_bounded = model.config.model_type != "goformer"
        self._context = (
            getattr(model.config, "max_position_embeddings", None) if is_bounded else None
        )
        self._added = {} if is_bounded else added_ids(model.config)
        self._column, self._asked = getattr(model.config, "condition", None), None
        if rank is not None and condition is not None:
            raise ModelError("give a player rank or condition, not both")
        if rank is not None:
            self._asked = asked_id(self._added, RANK, rank)
        elif condition is not None:
            self._asked = asked_id(self._added, self._column, condition)
        self._remembered: dict[Color, tuple[np.ndarray, DynamicCache]] = {}
        self._lock = threading.Lock()

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        with self._lock:
            return np.array([self._by_index(self._read(game).logits[0, -1]) for game in games])

    @torch.inference_mode()
    def replay(self, game: Game) -> np.ndarray:
        self.check_size(game.size)
        if game.edits and game.moves:
            return super().replay(game)
        found = np.empty((len(game.moves), pass_index(game.size) + 1))
        for side in Color:
            ids, places = encode(game, self._marked(side), condition=self._condition(game, side))
            todo = np.flatnonzero([move.color == side for move in game.moves])
            while len(todo):
                window, dropped = self._window(ids, places[todo[0]])
                rows = places[todo] - dropped - 1
                rows = rows[rows < len(window)]
                found[todo[: len(rows)]] = self._by_index(self._logits_at(window, rows))
                todo = todo[len(rows) :]
        return found

    def _marked(self, mover: Color) -> Color | None:
        return mover

    def _condition(self, game: Game, mover: Color) -> int | None:
        if self._asked is None and self._column == RANK:
            return self._added.get(rank_token(game, mover) or "")
        return self._asked

    @torch.inference_mode()
    def _read(self, game: Game, **options: Any) -> Any:
        """The model's output, of which only the last token's part counts."""
        self.check_size(game.size)
        condition = self._condition(game, game.turn)
        ids = encode(game.flattened(), self._marked(game.turn), 0, True, condition).ids
        ids, _ = self._window(ids, len(ids))
        known, cache = self._remembered.pop(game.turn, (ids[:0], DynamicCache()))
        shared = min(len(known), len(ids) - 1)
        shared = int(np.append(known[:shared] != ids[:shared], True).argmax())
        lengths = map(cache.get_seq_length, range(len(cache.layers)))
        if any(0 < length <= len(known) - shared for length in lengths):  # too far back
            shared, cache = 0, DynamicCache()
        else:
            cache.crop(shared - len(known))
        *_, output = self._pieces(ids[shared:], [-1], cache, **options)
        self._remembered[game.turn] = ids, cache
        return output

    def _logits_at(self, ids: np.ndarray, rows: np.ndarray) -> torch.Tensor:
        outputs = self._pieces(ids, rows, DynamicCache() if len(ids) > _PIECE else None)
        return torch.cat([output.logits[0] for output in outputs])[rows]

    def _pieces(
        self, ids: np.ndarray, rows: Any, cache: DynamicCache | None, **options: Any
    ) -> Iterator[Any]:
        """The outputs, a piece at a time: attention over a long text at once takes gigabytes.

        A board head runs only at `rows`.
        """
        studied = np.zeros(len(ids), bool)
        studied[rows] = True
        options["use_cache"] = cache is not None
        if cache is not None:
            options["cache"] = cache
        for start in range(0, len(ids), _PIECE):
            if getattr(self.model.config, "num_board_blocks", 0):
                options["studied"] = self._tensor(studied[start : start + _PIECE])
            yield self.model(self._tensor(ids[start : start + _PIECE]), **options)
            if cache is not None and self.model.config.model_type == "goformer":
                forget_memories(cache, _PIECE)

    def _window(self, ids: np.ndarray, needed: int) -> tuple[np.ndarray, int]:
        """What fits the context and holds token number `needed - 1`, and how many were dropped.

        Whole turns are dropped, so that colours keep their places, and a quarter of the context at
        once, so that the cache stays good for a while.
        """
        if self._context is None or needed <= self._context:
            return ids[: self._context], 0
        stride = _TOKENS_PER_TURN * max(1, self._context // (4 * _TOKENS_PER_TURN))
        dropped = -(-(needed - self._context) // stride) * stride
        return np.concatenate([ids[:1], ids[1 + dropped :]])[: self._context], dropped

    def _tensor(self, ids: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(ids)[None].to(self.model.device)

    def _by_index(self, logits: torch.Tensor) -> np.ndarray:
        moves = logits.float().cpu()[..., torch.tensor(move_ids(self.board_size))]
        if not moves.isfinite().all():
            raise ModelError("the model is damaged: some of its outputs are not finite")
        return moves.double().softmax(-1).numpy()


class JudgingLanguageModelPolicy(LanguageModelPolicy, JudgingPolicy):
    """For a GoFormer that judges. Komi is in no token, so it is added to the model's lead here."""

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        chances, judged = [], []
        for game in games:
            with self._lock:
                output = self._read(game, output_judgement=True)
            lead = game.turn.sign * float(output.lead[0, -1]) - area_komi(game)
            win_rate = float((lead * output.certainty[0, -1]).sigmoid())
            ownership = game.turn.sign * output.ownership[0, -1].cpu().numpy()
            chances.append(self._by_index(output.logits[0, -1]))
            judged.append(Judgement(win_rate, lead, ownership))
        return Evaluation.of(chances, judged)


def policy_of(model: PreTrainedModel, **options: Any) -> Policy:
    judges = getattr(model.config, "judges", False)
    return (JudgingLanguageModelPolicy if judges else LanguageModelPolicy)(model, **options)
