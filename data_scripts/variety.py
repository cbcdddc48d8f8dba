"""Varied games to learn from: other sizes, rules and komi, handicaps, and weak or spoiled play.

A network that has seen only good, even games misjudges dead groups and lopsided positions.
"""

from dataclasses import replace

import numpy as np

from goformer.models.patterns.loading import bundled_playouts
from goformer.players.together import random_opening
from goformer.records import Game
from goformer.rules import Move, Rules, handicap_points, pass_index
from goformer.rules.handicap import max_handicap
from goformer.search.playouts import PlayoutPolicy, flat_policy

TEMPERATURES = (0.5, 0.8, 1.0, 1.0, 1.3, 1.7)  # each side of a game without search draws one
_RULES = {"chinese": 0.5, "japanese": 0.35, "aga": 0.05, "new-zealand": 0.05, "tromp-taylor": 0.05}
_HANDICAP_SHARE, _SPOILED_SHARE, _OTHER_KOMI_SHARE = 0.1, 0.15, 1 / 3


def varied_start(size: int, rng: np.random.Generator, from_nothing: bool = False) -> Game:
    """A position to play on from.

    Args:
        from_nothing: count by area, and spoil games with playouts that have learned nothing.
    """
    game = Game(size=size, komi=float(rng.choice([6.5, 7, 7.5])))
    if max_handicap(size) and rng.random() < _HANDICAP_SHARE:
        stones = min(int(rng.integers(2, 1 + size // 2)), max_handicap(size))
        game = Game(size=size, setup_black=tuple(sorted(handicap_points(size, stones))))
    game = with_other_terms(game, rng, by_area=from_nothing)
    if rng.random() < _SPOILED_SHARE:
        playouts = flat_policy() if from_nothing else bundled_playouts()
        return spoiled(game, int(rng.integers(size**2 // 3 + 1)), rng, playouts)
    return random_opening(game, int(rng.integers(4)), rng)


def varied_record(game: Game, rng: np.random.Generator) -> Game:
    """A played game under other terms; or its opening, after which playouts leave groups to die."""
    game = with_other_terms(game, rng)
    if rng.random() < 2 * _SPOILED_SHARE:
        area = game.size**2
        start = game.upto(int(rng.integers(min(len(game.moves), area // 2) + 1)))
        return spoiled(start, int(rng.integers(area // 9, area)), rng, bundled_playouts())
    return game


def with_other_terms(game: Game, rng: np.random.Generator, by_area: bool = False) -> Game:
    """Half of the games with rules get others, and a third of all another komi."""
    rules, komi = game.scoring_rules, game.scoring_komi
    if game.rules is None or (rng.random() < 0.5 and not rules.suicide):
        names = [name for name in _RULES if not by_area or Rules.named(name).scoring == "area"]
        shares = np.array([_RULES[name] for name in names])
        rules = rules if rules.suicide else Rules.named(rng.choice(names, p=shares / shares.sum()))
    if rng.random() < _OTHER_KOMI_SHARE:
        komi += round(2 * rng.laplace(0, game.size / 3)) / 2
    return replace(game, rules=rules, komi=komi, result=None)


def spoiled(start: Game, moves: int, rng: np.random.Generator, playouts: PlayoutPolicy) -> Game:
    """`start` with up to `moves` of a playout."""
    added, color = [], start.turn
    for point in playouts.sample(start.board(), moves, rng).tolist():
        if point == pass_index(start.size):
            break
        added.append(Move(color, point))
        color = color.opponent
    return replace(start, moves=(*start.moves, *added), to_play=None, black=None, white=None)
