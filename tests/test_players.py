import numpy as np
import pytest
from helpers import position, random_game, with_moves

from goformer import Game, GoformerError, Policy, evaluate, load_player, play_game
from goformer.rules import to_index, to_vertex

PLAYERS = [
    "random",
    "patterns",
    "patterns,playouts=200",
    "patterns,playouts=200,threads=2,temperature=0.5",
    "goformer-19",
    "goformer-19,playouts=50",
    "goformer-19,playouts=50,parallel=true",
]
FINISHED = """
    ..XO...
    ..XO...
    XXXO.OO
    ..XOOO.
    .OXO...
    ..XO...
    ..XO..."""
SEKI = """
    .XXX.OX
    OOOOOOX
    XXXXXXX
    .X.X.XX
    XXXXXXX
    OOOOOOO
    .O.O.O."""


@pytest.mark.parametrize("name", [*PLAYERS, "gnugo"])
def test_every_player_keeps_the_interface(name, request):
    game = random_game(19, 30, seed=0, handicap=2)
    with load_player(request.getfixturevalue(name) if name == "gnugo" else name) as player:
        suggestions = player.suggest(game)
        chances = [suggestion.probability for suggestion in suggestions]
        assert chances == sorted(chances, reverse=True) and sum(chances) == pytest.approx(1)
        legal = game.board().legal_mask()
        moves = [*(suggestion.move for suggestion in suggestions), player.choose(game)]
        assert all(legal[to_index(move, 19)] for move in moves)


@pytest.mark.parametrize("name", ["patterns", "patterns,playouts=500"])
class TestEndgame:
    def test_it_passes_when_all_is_settled_and_names_the_dead(self, name):
        player, game = load_player(name, seed=0), position(FINISHED, "W").play("pass")
        assert player.choose(game) == "pass"
        assert [to_vertex(point, 7) for point in player.dead_stones(game)] == ["B3"]

    def test_it_closes_an_open_border_before_it_passes(self, name):
        game = position(FINISHED.replace("..XO...", "...O...", 1), "W").play("pass")
        assert load_player(name, seed=0).choose(game) in ("C7", "B7")

    def test_cleanup_captures_the_dead_first(self, name):
        game = position(FINISHED, "W").play("pass")
        assert load_player(name, seed=0).choose(game, cleanup=True) in ("A3", "B2", "B4")

    def test_it_resigns_only_when_asked(self, name):
        game = position(FINISHED, "W", komi=30).play("pass")
        assert load_player(name, resign=0.1, seed=0).choose(game) == "resign"
        assert load_player(name).choose(game) != "resign"


def test_a_seki_is_left_alone():
    player, game = load_player("patterns,seed=0"), position(SEKI, "W")
    assert player.dead_stones(game) == []
    assert player.choose(game.play("pass")) == "pass"


def test_temperature_top_k_and_seed():
    def openings(options):
        player = load_player(f"goformer-19,{options}")
        return [player.choose(Game()) for _ in range(12)]

    best = [suggestion.move for suggestion in load_player("goformer-19").suggest(Game())]
    assert set(openings("seed=1")) == {best[0]}
    assert set(openings("top_k=2,seed=1")) == set(best[:2])
    assert openings("temperature=1,seed=1") == openings("temperature=1,seed=1")
    assert len(set(openings("temperature=1,seed=1"))) > 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("goformer-20", "not a folder, a Hub id or a bundled model"),
        ("ising-9", "kind ising"),
        ("patterns,playouts=many", "'many' is not a valid playouts"),
        ("patterns,playouts=0", "playouts must be from 1"),
        ("patterns,depth=3", "depth is not"),
        ("patterns,fast", "name=value"),
        ("patterns,rank=3d", "option of Darkforest"),
        ("gtp:no-such-engine", "no-such-engine was not found"),
        ("gtp:", "not a command line"),
    ],
)
def test_bad_players_are_named(name, message):
    with pytest.raises(GoformerError, match=message):
        load_player(name)


def test_a_board_that_the_model_lacks_is_named():
    with pytest.raises(GoformerError, match="19×19, not on 9×9"):
        load_player("goformer-19").suggest(Game(size=9))


@pytest.mark.parametrize("color", ["B", "W"])
def test_goformer_finishes_a_game_against_gnu_go(gnugo, demo_games, color):
    """From move 200, to keep it short. `benchmarks/` plays whole games."""
    with load_player(f"{gnugo} --never-resign") as rival:
        sides = [load_player("goformer-19,seed=0"), rival][:: 1 if color == "B" else -1]
        game = play_game(*sides, demo_games[0].upto(200))
    assert game.passes >= 2 and game.result[2].isdigit()


class LowestIndexFirst(Policy):
    def probabilities(self, games):
        return np.tile(0.5 ** np.arange(1, 11), (len(games), 1))


def test_metrics_by_hand():
    # Index 0 is the favourite throughout, but is legal only at first. Black moves twice.
    game = with_moves(Game(size=3), ("B", 0), ("B", 8), ("W", 1))
    metrics = evaluate(LowestIndexFirst(), [game])
    weights = 0.5 ** np.arange(10)
    chances = weights[[0, 8, 1]] / [
        weights.sum(),
        weights[1:].sum(),
        weights[1:].sum() - weights[8],
    ]
    expected = {"games": 1, "moves": 3, "top1": 2 / 3, "top5": 2 / 3, "legal_share": 1 / 3}
    assert metrics == pytest.approx(expected | {"nats_per_move": -np.log(chances).mean()})
