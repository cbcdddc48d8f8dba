import numpy as np
import pytest
from helpers import position, random_game

from goformer import Game, GoformerError
from goformer.models.patterns.loading import bundled_playouts
from goformer.rules import to_index, to_vertex
from goformer.search import TreeSearch

# Whoever plays C7 decides the life of White's group, and with it the game.
LIFE_AND_DEATH = """
    O...OX.
    OOOOOXX
    XXXXXX.
    OOOOOXX
    .O.OOOO
    OOOXXXX
    .OOX.X."""


def search(**options):
    return TreeSearch(bundled_playouts(), **{"seed": 0} | options)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("turn", ["B", "W"])
def test_it_finds_the_vital_point(turn, threads):
    result = search(threads=threads).run(position(LIFE_AND_DEATH, turn), playouts=2000)
    assert to_vertex(result.candidates[0].variation[0], 7) == "C7"
    assert result.win_rate > 0.7
    assert np.sign(result.ownership[1, 1]) == (1 if turn == "B" else -1)
    assert (
        result.visits == result.playouts == sum(move.visits for move in result.candidates) == 2000
    )


def test_a_seed_makes_one_thread_reproducible():
    first, again, other = (search(seed=s).run(Game(size=7), 500).candidates for s in (1, 1, 2))
    assert first == again != other


def test_the_principal_variation_is_legal():
    game = random_game(7, 20, seed=0)
    line = search().run(game, 3000).candidates[0].variation
    assert len(line) >= 3 and len(game.play(*line).moves) == 20 + len(line)


def test_the_subtree_is_kept_only_for_the_same_game():
    tree, game = search(), Game(size=7)
    best = tree.run(game, 2000).candidates[0]
    assert tree.run(game.play(best.point), 100).visits == best.visits + 100
    assert tree.run(Game(size=7, komi=0.5).play(best.point), 100).visits == 100


def test_a_full_tree_stops_growing_and_goes_on():
    tree = search(max_nodes=600, threads=2)
    assert tree.run(Game(size=7), 3000).visits == 3000
    assert 500 < tree._tree["used"][0] < 700


def test_a_search_needs_a_limit_and_honours_time():
    with pytest.raises(GoformerError, match="limit"):
        search().run(Game(size=5))
    assert 0 < search().run(Game(size=9), playouts=10**8, seconds=0.05).playouts < 10**6


def test_superko_is_never_a_candidate():
    tree, game = search(), position(".XO.  X.XO  .XO.  ....", "W").play("B3", "pass")
    tree.run(game, 5000)
    moves = {move.point for move in tree.run(game.play("pass"), 200).candidates}
    assert to_index("C3", 4) not in moves and moves


@pytest.mark.parametrize("parallel", [False, True])
def test_outside_priors_choose_the_children_of_every_node(parallel):
    asked = []

    def diagonal(games):
        asked.extend(len(game.moves) for game in games)
        return np.tile(np.append(np.eye(7), 0) + 1e-6, (len(games), 1))

    result = search(priors=diagonal, prior_mass=0.99, parallel=parallel).run(Game(size=7), 4000)
    until_full = {point for move in result.candidates for point in move.variation[:7]}
    assert until_full <= {*range(0, 49, 8), 49}
    assert max(asked) >= 1 and result.visits == 4000
