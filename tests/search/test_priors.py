from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import games, position, random_game
from hypothesis import given

from goformer import Move, PatternConfig, PatternModel, load_model, load_player
from goformer.errors import ModelError
from goformer.features.prior import PRIOR_SIZE
from goformer.rules import to_index, transform
from goformer.search import FEATURES, PlayoutPolicy, TreeSearch
from goformer.search.playouts import flat_policy, prior_features

WEIGHTS = np.random.default_rng(0).normal(scale=0.2, size=PRIOR_SIZE)
POLICY = PlayoutPolicy(prior=WEIGHTS)


@given(games(sizes=(2, 5, 9, 19), max_moves=70))
def test_symmetries_and_colours_share_features(game):
    turned = game.transformed(6)
    swapped = replace(
        turned,
        moves=tuple(Move(color.opponent, point) for color, point in turned.moves),
        setup_black=(),
        setup_white=turned.setup_black,
        to_play=game.turn.opponent,
    )
    ours, theirs = (np.sort(prior_features(g.board())) for g in (game, swapped))
    order = transform(np.arange(game.size**2).reshape(game.size, -1), 6).ravel()
    assert (ours[order] == theirs).all()


@pytest.mark.parametrize("moves", [0, 20, 60])
def test_the_tree_has_the_priors_of_the_model(moves):
    model, game = PatternModel(PatternConfig(has_prior=True)), random_game(7, moves, seed=1)
    model.prior_weights.data = torch.tensor(WEIGHTS, dtype=torch.float)
    features = torch.from_numpy(prior_features(game.board()))[None]
    expected = model(prior_features=features).logits.softmax(1)[0].detach().numpy()
    found = np.zeros(50)
    for move in TreeSearch(model.playout_policy(), seed=0).run(game, 10).candidates:
        found[move.point] = move.prior
    assert found[:-1] == pytest.approx(expected, rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("depth", [1, 2])
def test_nodes_below_the_root_get_the_priors_of_a_root(depth):
    game, search = random_game(7, 12, seed=2), TreeSearch(POLICY, seed=0)
    line = search.run(game, 3000).candidates[0].variation[:depth]
    sides = game.turn, game.turn.opponent
    later = replace(game, moves=game.moves + tuple(map(Move, sides, line)), to_play=None)
    kept, afresh = search.run(later, 1), TreeSearch(POLICY, seed=0).run(later, 1)
    assert kept.visits > 1
    assert {move.point: move.prior for move in kept.candidates} == pytest.approx(
        {move.point: move.prior for move in afresh.candidates}
    )


def test_a_far_ladder_breaker_changes_what_an_atari_looks_like():
    def seen(*more):
        game = position("." * 169)
        black, white = ["C3", "D2", "C4"], ["D3", *more]
        stones = [tuple(to_index(vertex, 13) for vertex in side) for side in (black, white)]
        board = replace(game, setup_black=stones[0], setup_white=stones[1]).board()
        return sorted(prior_features(board)[to_index("E3", 13)])

    assert seen("A13") == seen("N1") != seen("K11")


@pytest.mark.parametrize(
    ("diagram", "last", "feature", "plain", "read"),
    [
        ("..... ..... ..... X.... .....", "A3", "atari_last", {"A4", "B3"}, {"B3"}),
    ],
)
def test_reading_keeps_the_moves_that_help_in_a_fight(diagram, last, feature, plain, read):
    board, bit = position(diagram, "W").play(last).board(), FEATURES.index(feature)
    for reads, expected in (False, plain), (True, read):
        found = np.flatnonzero(flat_policy(reads).features(board).contexts >> bit & 1)
        assert set(found) == {to_index(vertex, 5) for vertex in expected}


def test_the_plain_policy_is_an_option():
    game, model = random_game(9, 6, seed=0), load_model("patterns")
    weights = (each.detach().numpy() for each in (model.shape_weights, model.context_weights))
    plain = PlayoutPolicy(*weights, reads_fights=model.config.reads_fights)
    with_prior, without, expected = (
        {move.point: move.prior for move in result.candidates}
        for result in (
            load_player("patterns").analyze(game, 10),
            load_player("patterns,prior=false").analyze(game, 10),
            TreeSearch(plain).run(game, 10),
        )
    )
    assert without == pytest.approx(expected) and with_prior != pytest.approx(expected)


@pytest.mark.parametrize("prior", [np.zeros(3), WEIGHTS * np.nan])
def test_a_damaged_prior_is_refused(prior):
    with pytest.raises(ModelError, match="finite weights"):
        PlayoutPolicy(prior=prior)
