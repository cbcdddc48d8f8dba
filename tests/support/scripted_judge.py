"""A judge for 9×9 whose every answer can be worked out by hand."""

import numpy as np

from goformer import Game, Judgement
from goformer.models.judging_policy import JudgingPolicy
from goformer.players import ModelPlayer
from goformer.rules import to_index
from goformer.search.judgement import Evaluation

PRIZES = {"C3": 16, "G7": 12, "C7": 4, "G3": 2}
# White's E5 turns 12 - 4 + 2 over to Black, a loss of 20; Black's A1 turns 2 over, a loss of 4.
FLAWED = Game(size=9, komi=0.5, black="Ansa", white="Birk").play("C3", "E5", "G7", "C7", "A1", "G3")
# Black's wall is on the E line and White's on the F line, and White's B5 is dead.
WALLED = Game(size=9, komi=6.5).play(*(f"{x}{y}" for y in range(1, 10) for x in "EF"), "A9", "B5")


class PrizeJudge(JudgingPolicy):
    """The lead is that of a game in which only `PRIZES` count, and both take the largest left.

    Black owns the five left columns. `errors` adds to the lead after some numbers of moves.
    """

    def __init__(self, errors=None):
        self.errors, self.asked, self.pause = errors or {}, 0, lambda: None

    def evaluate(self, games):
        self.pause()
        self.asked += len(games)
        return Evaluation.of(*zip(*map(self._answer, games), strict=True))

    def _answer(self, game):
        size, stones = game.size, game.board().stones.ravel()
        prizes = {to_index(v, size): worth for v, worth in PRIZES.items() if size >= 7}
        left = [point for point in prizes if not stones[point]]
        lead = sum(worth * int(stones[point]) for point, worth in prizes.items())
        lead += sum(game.turn.sign * (-1) ** n * prizes[point] for n, point in enumerate(left))
        lead += self.errors.get(len(game.moves), 0) - game.scoring_komi
        chances = np.full(size * size + 1, 1e-9)
        idle = -1 if game.passes else int(game.board().legal_mask().argmax())
        chances[left[0] if left else idle] = 1
        owners = np.tile(np.where(np.arange(size) < 5, 1.0, -1.0), (size, 1))
        return chances, Judgement(1 / (1 + np.exp(-lead / 10)), lead, owners)


def prize_judge(errors=None):
    return ModelPlayer(PrizeJudge(errors))
