from dataclasses import replace

import numpy as np
import pytest
from helpers import position

from goformer import Evaluation, Game, GoformerError, JudgingPolicy, load_player, play_game
from goformer.rules import to_index, to_vertex
from goformer.testing import check_player

PLAYERS = [
    "random",
    "patterns,visits=1",
    "patterns,level=2",
    "patterns,playouts=200",
    "patterns,playouts=200,threads=2,temperature=0.5",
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


@pytest.mark.parametrize("name", PLAYERS)
def test_every_way_to_play_keeps_the_interface(name):
    check_player(load_player(name), size=None if name.startswith("goformer") else 7)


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


class Scripted(JudgingPolicy):
    """Sees `FINISHED` as it is. With `weak_spot`, White would take that point if it moved first."""

    def __init__(self, win_rate=0.5, weak_spot=None, favourite="A1"):
        self.win_rate, self.weak_spot, self.favourite = win_rate, weak_spot, favourite

    def evaluate(self, games):
        owners = np.array([position(FINISHED).board().ownership(["B3"])] * len(games), float)
        chances = np.tile(np.linspace(2, 1, 50) / 1000, (len(games), 1))
        chances[:, to_index(self.favourite, 7)] = 1
        for game, board in zip(games, owners, strict=True):
            if self.weak_spot and game.turn == "W":
                board.flat[to_index(self.weak_spot, 7)] = -1
        count = len(games)
        return Evaluation(chances, np.full(count, self.win_rate), np.full(count, 3.0), owners)


@pytest.mark.parametrize("options", [{}, {"visits": 12}, {"level": 1}])
class TestHeads:
    def test_they_pass_and_name_the_dead(self, options):
        player, game = load_player(Scripted(), **options), position(FINISHED, "W").play("pass")
        assert player.choose(game) == "pass"
        assert player.dead_stones(game) == [to_index("B3", 7)]
        assert player.with_options(cleanup=True).choose(game) in ("A3", "B2", "B4")

    def test_they_defend_before_they_pass(self, options):
        player = load_player(Scripted(weak_spot="A7", favourite="A7"), **options)
        assert player.choose(position(FINISHED, "W").play("pass")) == "A7"

    def test_they_resign_at_any_move_but_only_for_the_loser(self, options):
        player = load_player(Scripted(win_rate=0.02), resign=0.05, **options)
        assert player.choose(Game(size=7)) == "resign"
        assert player.choose(Game(size=7).play("D4")) != "resign"


def test_heads_give_the_judgement():
    seen = load_player(Scripted(win_rate=0.25)).judge(Game(size=7).play("D4"))
    assert (seen.black_win_rate, seen.black_lead, seen.lead("W")) == (0.25, 3, -3)
    assert seen.stones[3, 3] == 1 and "<svg" in seen._repr_svg_()
    assert str(seen) == "Black leads by 3.0 points; Black wins 25% of the time"


@pytest.mark.parametrize("name", ["patterns", "patterns,playouts=300", "patterns,visits=10"])
@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_playouts_judge_as_the_count_does_and_always_alike(name, rules):
    player, game = load_player(name), replace(position(FINISHED, "W"), rules=rules)
    seen = player.judge(game)
    assert seen.black_lead == pytest.approx(game.count(["B3"]).black_lead, abs=2.5)
    assert seen.black_win_rate < 0.2 and seen.ownership[4, 1] > 0.7
    player.choose(game)
    assert player.judge(game) == seen


def test_weak_levels_overlook_good_moves_but_not_obvious_ones():
    def best_found(level, policy):
        player = load_player(policy, level=level, seed=0)
        best = player.suggest(Game(size=7))[0].move
        return sum(player.choose(Game(size=7)) == best for _ in range(60))

    class Unsure(Scripted):
        def evaluate(self, games):
            seen = super().evaluate(games)
            return replace(seen, probabilities=seen.probabilities**0.2)

    assert best_found(1, Unsure()) < best_found(5, Unsure()) < best_found(8, Unsure()) == 60
    assert best_found(3, Scripted()) == 60


@pytest.mark.parametrize("name", ["random", "darkforest-19", "goformer-19", "patterns,playouts=50"])
def test_edits_and_suicides_are_followed(name):
    record = "(;RU[NZ];B[ba];W[ca];B[dd];W[bb];B[pp];W[ab];B[aa];W[qq];AB[jj]AE[dd];B[cc])"
    game = Game.from_sgf(record)
    legal = game.board().legal_mask()
    assert all(legal[to_index(s.move, 19)] for s in load_player(name).suggest(game))
    assert load_player(name).judge(game).ownership[9, 9] > 0


@pytest.mark.parametrize("name", ["darkforest-plus", "darkforest-19", "patterns,playouts=5"])
def test_no_positions_get_no_answers(name):
    assert not len(load_player(name).evaluate([]).black_leads)
