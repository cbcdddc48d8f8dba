"""Batches for any causal language model that uses the Go tokenizer."""

import reprlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from goformer.data.labels import Labels
from goformer.data.schema import as_game
from goformer.errors import ModelError
from goformer.models.common.columns import (
    IGNORED,
    batched,
    can_turn,
    extra_columns,
    extra_inputs,
    turned,
)
from goformer.models.common.positions import Augmenting, is_evaluating
from goformer.models.goformer.board_targets import board_targets
from goformer.models.goformer.conditioning import RANK, rank_token, token_of
from goformer.models.goformer.encoding import encode
from goformer.records import Game
from goformer.rules import Color
from goformer.rules.symmetry import SYMMETRIES, index_maps
from goformer.tokenizer.vocabulary import PAD_ID, TOKENS, move_ids

_PADDING = {"input_ids": PAD_ID, "attention_mask": 0, "labels": IGNORED, "teacher_probabilities": 0}
_PADDING |= dict.fromkeys(("studied", "true_liberties", "teacher_ownership", "teacher_verdicts"), 0)
_UNCONDITIONED_SHARE = 0.1


@dataclass(kw_only=True)
class GoFormerCollator(Augmenting):
    """Turns dataset rows or games into `input_ids`, `attention_mask` and `labels`.

    Only real moves are labels: not `>`, and not filler. `Trainer` needs
    `remove_unused_columns=False`. A row's extra columns reach the model under their own names,
    and those with a value for each point are turned with the game.

    Rows from `goformer data label` add `teacher_probabilities`, from which GoFormer learns their
    labelled positions in place of the moves played. Stock models ignore that.

    Attributes:
        augment: turn each game by a random symmetry, except while a `Trainer` evaluates.
        player: learn only this player's moves, with `>` on their side whoever won; no teacher's.
        max_length: tokens beyond this are dropped.
        target: makes `labels` for a classifier: a column's name, or a function of the `Game`. It
            gives a number for the game, or a list with one for each move.
        mark: write `>`. It gives the winner away, so by default it is left out for a `target`.
            So does who moved last, and a game with one label then ends on White's move.
        mark_skill: make `>` stand for skill in labelled games. A loser's targets are the moves
            that it played, so keep results only where the gap was clear. In half of the games
            without a result, a random side gets `>`, and it alone is taught.
        positions_per_game: for a model with a board head, how many random positions that learns,
            with the board itself as a further target. All of them, without `augment`. Without
            `mark_skill`, `>` then goes to a random side in labelled games, or to neither.
        condition: `rank`, or a column, whose value is written as a token after `<s>`. Where the
            ranks differ, one side is drawn, and only its moves are learned. With `augment`, a tenth
            of the games go without the token, so that the model also plays without one.
        tokenizer: has those tokens, as `<5k>` or `<column=value>`.
        keep_orientation: use no symmetry, even with `augment`.
    """

    augment: bool = True
    player: str | None = None
    board_size: int = 19
    max_length: int = 1024
    target: str | Callable[[Game], Any] | None = None
    mark: bool | None = None
    mark_skill: bool = False
    positions_per_game: int | None = None
    condition: str | None = None
    tokenizer: Any = None
    keep_orientation: bool = False

    def __post_init__(self) -> None:
        added = self.tokenizer.get_added_vocab() if self.tokenizer is not None else {}
        self._added = {token: number for token, number in added.items() if number >= len(TOKENS)}
        if self.condition and not self._added:
            raise ModelError("a condition needs a tokenizer with added tokens, such as <5k>")

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, Any]:
        taught = [self._labels(example) for example in examples]
        augments = self.augment and not is_evaluating()
        rows, extras = [], []
        for example, labels in zip(examples, taught, strict=True):
            game, columns = self._accepted(as_game(example)), extra_columns(example)
            turns = augments and not self.keep_orientation
            # torch's generator is the one that Trainer saves and restores.
            symmetry = int(torch.randint(SYMMETRIES, ())) * can_turn(columns, game) if turns else 0
            rows.append(self._row(example, game, symmetry, augments, labels, any(taught)))
            extras.append(turned(columns, game, symmetry))
        batch = extra_inputs(extras)
        for name in rows[0]:
            values = [row[name] for row in rows]
            if values[0].ndim:
                cut = [torch.from_numpy(value[: self.max_length]) for value in values]
                batch[name] = pad_sequence(cut, batch_first=True, padding_value=_PADDING[name])
            else:
                batch[name] = batched(values)
        return batch

    def _labels(self, example: Game | Mapping[str, Any]) -> Labels | None:
        if self.player or self.target or isinstance(example, Game):
            return None
        return Labels.from_row(example)

    def _row(
        self,
        example: Game | Mapping[str, Any],
        game: Game,
        symmetry: int,
        turns: bool,
        taught: Labels | None,
        is_soft: bool,
    ) -> dict[str, np.ndarray]:
        """`is_soft` if any game of the batch has a teacher's labels."""
        side = game.color_of(self.player) if self.player else game.winner
        marks = self.target is None if self.mark is None else self.mark
        if taught and self.positions_per_game and not self.mark_skill:
            side = None  # the winner's `>` would tell the board head what it is to judge
        if taught and turns and not side and (self.mark_skill or self.positions_per_game):
            side = (*Color, None, None)[int(torch.randint(4, ()))]
        condition, learner = self._conditioned(example, game, turns)
        ids, places = encode(game, side if marks else None, symmetry, condition=condition)
        counted = np.array([learner in (None, move.color) for move in game.moves], bool)
        counted &= bool(side or not self.player)
        labels = ids[places] if self.target is None else self._target(example, game)
        if labels.ndim:
            by_move, labels = labels, np.full_like(ids, IGNORED, labels.dtype)
            labels[places[counted]] = by_move[counted]
        elif not marks and (count := len(ids) - (condition is not None)) % 2 == 0 and count > 2:
            ids = ids[:-1]
        row = {"input_ids": ids, "attention_mask": np.ones_like(ids), "labels": labels}
        if is_soft:
            targets = row["teacher_probabilities"] = np.zeros((len(ids), len(TOKENS)), np.float32)
            targets[places] = self._soft_targets(game, taught, ids[places], symmetry, side)
            targets[places[~counted]] = 0
        if self.positions_per_game and self.target is None:
            has_target: Any = targets.any(1) if is_soft else labels != IGNORED
            counts = np.flatnonzero(has_target[places]).tolist()
            if turns:
                drawn = torch.randperm(len(counts))[: self.positions_per_game]
                counts = sorted(counts[number] for number in drawn.tolist())
            found = board_targets(game, counts, taught, symmetry)
            for name, values in (found | {"studied": np.ones(len(counts), bool)}).items():
                row[name] = np.zeros((len(ids), *values.shape[1:]), values.dtype)
                row[name][places[counts] - 1] = values
        return row

    def _conditioned(
        self, example: Game | Mapping[str, Any], game: Game, turns: bool
    ) -> tuple[int | None, Color | None]:
        """The condition's token, and the side whose moves are learned, if not both."""
        learner = game.color_of(self.player) if self.player else None
        if not self.condition or (turns and torch.rand(()) < _UNCONDITIONED_SHARE):
            return None, learner
        if self.condition != RANK:
            row = vars(example) if isinstance(example, Game) else example
            token = token_of(self.condition, row.get(self.condition))
        else:
            if not learner and len({rank_token(game, side) for side in Color}) > 1:
                learner = list(Color)[int(torch.randint(2, ())) if turns else int(game.id, 16) % 2]
            token = rank_token(game, learner or Color.BLACK)
        if token and token not in self._added and turns:
            warnings.warn(f"there is no token {token}, so its games go without", stacklevel=2)
        return self._added.get(token or ""), learner

    def _soft_targets(
        self,
        game: Game,
        taught: Labels | None,
        played: np.ndarray,
        symmetry: int,
        side: Color | None,
    ) -> np.ndarray:
        targets = np.zeros((len(played), len(TOKENS)), np.float32)
        tokens = move_ids(game.size)[index_maps(game.size)[symmetry]]
        chances = dict(zip(taught.counts, taught.probabilities, strict=True)) if taught else {}
        unmarked = side.opponent if side and self.mark_skill else None
        for count, move in enumerate(game.moves):
            if not taught or (move.color == unmarked and game.winner):
                targets[count, played[count]] = 1
            elif move.color != unmarked and count in chances:
                targets[count, tokens] = chances[count]
        return targets

    def _accepted(self, game: Game) -> Game:
        name = game.source or "a game"
        if game.size != self.board_size:
            raise ModelError(
                f"{name} is {game.size}×{game.size}, not board_size "
                f"{self.board_size}: filter the dataset by its `size` column"
            )
        if edits := [edit for edit in game.before_lifting().edits if edit.after < len(game.moves)]:
            raise ModelError(
                f"{name} puts stones on or takes them off after move {edits[0].after}, which a "
                "language model cannot read: give it `game.flattened()`"
            )
        return game

    def _target(self, example: Game | Mapping[str, Any], game: Game) -> np.ndarray:
        if callable(self.target):
            value = self.target(game)
        elif isinstance(example, Game) or self.target not in example:
            raise ModelError(f"the examples have no column {self.target}")
        else:
            value = example[self.target or ""]
        found = np.array(value)
        if found.dtype.kind not in "biuf" or found.shape not in ((), (len(game.moves),)):
            raise ModelError(
                f"the target of {game.source or 'a game'} is {reprlib.repr(value)}: it must be a "
                f"number, or a list of one for each of the {len(game.moves)} moves"
            )
        return found.astype(np.float32 if found.dtype.kind == "f" and found.size else np.int64)
