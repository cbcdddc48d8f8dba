"""Varied games for a teacher to label: other komi and rules, small boards, weak play, endings."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from goformer import Board, Game, Move, Policy
from goformer.models.patterns.policy import bundled_playouts
from goformer.rules import Rules, handicap_points, pass_index
from goformer.rules.handicap import max_handicap

RULES = {"chinese": 0.5, "japanese": 0.35, "aga": 0.05, "new-zealand": 0.05, "tromp-taylor": 0.05}
TEMPERATURES = (0.5, 0.8, 1.0, 1.0, 1.3, 1.7)
GAMES_AT_ONCE = 64
LONGEST = 1.3  # moves for each point of the board


def varied(game: Game, rng: np.random.Generator) -> Game:
    """Half of the games get other rules, and a third another komi."""
    if rng.random() < 0.5 or game.rules is None:
        game = replace(game, rules=Rules.named(rng.choice(list(RULES), p=list(RULES.values()))))
    if rng.random() < 1 / 3:
        game = replace(game, komi=game.scoring_komi + round(2 * rng.laplace(0, game.size / 3)) / 2)
    return replace(game, result=None)


def spoiled(game: Game, rng: np.random.Generator) -> Game:
    """A game's opening, which playouts then finish. They leave groups to die everywhere."""
    start = game.upto(int(rng.integers(min(len(game.moves), 200) + 1)))
    moves, color = list(start.moves), start.turn
    for point in bundled_playouts().sample(start.board(), int(rng.integers(40, 300)), rng).tolist():
        moves.append(Move(color, point))
        color = color.opponent
        if [move.point for move in moves[-2:]] == [pass_index(game.size)] * 2:
            break
    return replace(start, moves=tuple(moves), to_play=None, black=None, white=None)


def human_games(games: Iterable[Game], weak_share: float, seed: int) -> Iterator[Game]:
    rng = np.random.default_rng(seed)
    for game in games:
        yield varied(spoiled(game, rng) if rng.random() < weak_share else game, rng)


def endings(games: Iterable[Game], seed: int) -> Iterator[Game]:
    """The games that were counted, whose last position shows which stones are dead."""
    rng = np.random.default_rng(seed)
    return (varied(game, rng) for game in games if (game.result or "")[2:3].isdigit())


def self_play(policy: Policy, size: int, games: int, seed: int) -> Iterator[Game]:
    """Games to two passes, in which each side draws its moves at a temperature of its own."""
    rng = np.random.default_rng([seed, size])
    for first in range(0, games, GAMES_AT_ONCE):
        starts = [_start(size, rng) for _ in range(min(GAMES_AT_ONCE, games - first))]
        yield from play_together((policy, policy), starts, rng)


def _start(size: int, rng: np.random.Generator) -> Game:
    stones = min(int(rng.integers(2, 2 + size // 2)), max_handicap(size))
    if stones and rng.random() < 0.15:
        return varied(
            Game(size=size, setup_black=tuple(sorted(handicap_points(size, stones)))), rng
        )
    return varied(Game(size=size, komi=float(rng.choice([6.5, 7, 7.5]))), rng)


def play_together(
    sides: Sequence[Policy],
    games: Sequence[Game],
    rng: np.random.Generator,
    heats: Sequence[float] = TEMPERATURES,
    allowed: Callable[[Board], np.ndarray] = Board.legal_mask,
) -> list[Game]:
    """The first of the two `sides` moves first."""
    games, boards = list(games), [game.board() for game in games]
    temperatures = rng.choice(heats, (len(games), 2))
    for number in itertools.takewhile(
        lambda n: n < LONGEST * games[0].size ** 2, itertools.count()
    ):
        if not (playing := [n for n, game in enumerate(games) if game.passes < 2]):
            break
        answers = sides[number % 2].probabilities([games[n] for n in playing])
        for n, chances in zip(playing, answers, strict=True):
            heat = 1.5 if number < 4 else temperatures[n, number % 2]
            scores = np.log(chances + 1e-30) / heat + rng.gumbel(size=len(chances))
            point = int(np.where(allowed(boards[n]), scores, -np.inf).argmax())
            boards[n].replay([Move(boards[n].turn, point)])
            games[n] = replace(games[n], moves=boards[n].moves)
    return games
