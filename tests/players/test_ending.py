from dataclasses import replace

import numpy as np
import pytest
from helpers import DEMO_GAMES, ROOT, position
from scripted_judge import WALLED, PrizeJudge

from goformer import Game, GoformerError, count_game, load_player, read_games
from goformer.players import RESIGN, JudgingPolicy, ModelPlayer, Player, Suggestion
from goformer.players.ending import final_count
from goformer.players.levels import LEVELS
from goformer.players.together import play_game
from goformer.rules import handicap_points, to_index
from goformer.rules.handicap import max_handicap

TROMP = next(read_games(ROOT / "tests/records/reports/tromp.sgf"))
NETWORKS = ["darkforest-plus", "darkforest-19", "goformer-19", "goformer-plus"]
SEARCHES = ["darkforest-plus,visits=8", "patterns,playouts=120"]


@pytest.fixture(scope="module")
def judge():
    return load_player("darkforest-plus")


def handicap_game(size, stones):
    return Game(size=size, komi=0.5, setup_black=tuple(sorted(handicap_points(size, stones))))


def assert_white_plays(player, sizes, stones=range(2, 10)):
    for size in [player.board_size] if player.board_size else sizes:
        for count in (n for n in stones if n <= max_handicap(size)):
            assert player.choose(handicap_game(size, count)) not in ("pass", RESIGN), (size, count)


@pytest.mark.parametrize("name", [*NETWORKS, "patterns", "random"])
def test_white_starts_every_handicap_game(name):
    assert_white_plays(load_player(name, resign=0.05), range(7, 20))


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_does_too(name):
    assert_white_plays(load_player(name, resign=0.05), (7, 9, 13, 19), (4, 9))


@pytest.mark.parametrize("level", range(1, len(LEVELS) + 1))
def test_and_each_level(judge, level):
    player = judge.with_options(level=level, resign=0.05)
    assert_white_plays(player, *[(9,), (4, 9)] if player.options.searches else [(7, 9, 13, 19)])


@pytest.mark.parametrize(("size", "stones"), [(7, 4), (9, 4), (9, 9), (13, 9)])
def test_white_plays_a_lost_game_out(judge, size, stones):
    game = play_game(judge, judge.with_options(resign=0.05), handicap_game(size, stones))
    passes = [n for n, move in enumerate(game.moves) if move == ("W", size * size)]
    stopped = game.upto(passes[0] if passes else len(game.moves))
    owners = stopped.board().ownership(judge.dead_stones(stopped))
    assert ((stopped.board().stones == 0) & (owners != -1)).mean() <= 0.5


def test_a_pass_is_no_answer_to_an_early_pass(judge):
    assert judge.choose(Game(size=9, komi=-60).play("E5", "pass")) != "pass"


def test_tromp_taylor_rules_remove_nothing(judge):
    counted = count_game(TROMP, judge=judge)
    assert (counted.result, counted.dead) == ("W+34.5", [])
    assert judge.judge(TROMP).black_lead == -34.5
    assert count_game(TROMP, judge=judge, rules="chinese").dead == ["B7"]
    with pytest.raises(GoformerError, match="take no dead stones off"):
        count_game(TROMP, dead=["B7"])


class Passer(Player):
    def suggest(self, game):
        return [Suggestion("pass", 1.0)]

    def dead_stones(self, game):
        return [to_index("B7", 9)]


@pytest.mark.parametrize("name", ["darkforest-plus", "patterns", *SEARCHES])
def test_players_capture_before_they_pass_there(name):
    game = play_game(load_player(name, seed=0), Passer(), TROMP.upto(0).play("B3", "pass"))
    assert game.result == "B+1.5" and game.board().stones.flat[to_index("B7", 9)] != -1


def test_a_match_leaves_what_was_not_captured():
    assert play_game(Passer(), Passer(), TROMP.upto(0)).result == "W+34.5"


def test_an_unsettled_group_is_not_called_dead(judge):
    rows = "...OX.... OOOOX.... XXXXX.... " + "XXXXXXXXX " + "OOOOOOOOO " + "." * 36
    three, two = position(rows), position(rows.replace("...OX", "..OOX", 1))
    assert [judge.dead_stones(replace(three, to_play=side)) for side in "BW"] == [[], []]
    assert len(judge.dead_stones(two)) == 6


def test_a_record_that_stops_short_is_finished():
    judge = load_player("darkforest-plus@1")  # where the record is cut depends on the weights
    whole = next(game for game in read_games(DEMO_GAMES) if game.margin and game.passes >= 2)
    borders = (whole.upto(n) for n in range(len(whole.moves) - whole.passes, 0, -5))
    short = next(g for g in borders if (g.board().ownership(judge.dead_stones(g)) == 0).sum() > 2)
    final = final_count(judge, short)
    ended = replace(short, moves=short.moves + final.added, to_play=None)
    assert final.added and ended.passes == 2
    assert abs(final.count.black_lead - final_count(judge, whole).count.black_lead) <= 2


def test_a_result_that_the_board_does_not_bear_out_changes_nothing(judge):
    game = TROMP.under("chinese")
    final = final_count(judge, replace(game, result="W+60.5"))
    assert final.count.result == "B+1.5"
    assert np.array_equal(final.count.ownership, final_count(judge, game).count.ownership)


# Black's 13 stones at the top have one eye. The other black chain is smaller.
ONE_EYE = (
    "..XXXO... XXXXXO... OOXXXO... .OXXOO.O. .OOOO.... OO..OOOOO XOOOXXXXX XXXX.X.X. ........."
)


class Unsure(JudgingPolicy):
    """The bundled network, but with its own `view` of that group while `is_blind` says so."""

    def __init__(self, judge, view, is_blind):
        self.seeing, self.view, self.is_blind = judge.policy, view, is_blind

    def evaluate(self, games):
        seen = self.seeing.evaluate(games)
        for game, owners in zip(games, seen.ownership, strict=True):
            board = game.board()
            if self.is_blind(game):
                starts = (point for point in game.setup_black if len(board.chain(point)) >= 13)
                owners.flat[max(map(board.chain, starts), key=len, default=[])] = self.view
        return seen


def test_a_dead_group_that_a_first_look_misses_is_fought_over(judge):
    game = position(ONE_EYE)
    unsure = ModelPlayer(Unsure(judge, 0.1, lambda game: not game.moves))
    assert unsure.dead_stones(game) == game.board().chain("C9")


def test_a_far_result_brings_a_doubtful_group_to_light(judge):
    game = position(ONE_EYE).play("pass", "pass")
    group = game.board().chain("C9")
    blind = ModelPlayer(Unsure(judge, 0.1, lambda game: True))
    blind.dead_stones = lambda game: []
    true = replace(game, result=game.count(group).result)
    assert final_count(blind, true, with_result=False).dead == []
    assert final_count(blind, true).dead == group
    assert tuple(group) in final_count(blind, replace(game, result="B+70.5")).doubtful


def test_the_chains_of_a_group_are_doubted_together():
    class Trusting(PrizeJudge):
        def evaluate(self, games):
            seen = super().evaluate(games)
            for game, owners in zip(games, seen.ownership, strict=True):
                owners[game.board().stones > 0] = 1
                owners[2, 7] = 0.1  # H7
            return seen

    game = WALLED.play("H7", "pass", "J5", "pass", "pass")
    dead = sorted(to_index(vertex, 9) for vertex in ("B5", "H7", "J5"))
    judge = ModelPlayer(Trusting())
    assert final_count(judge, replace(game, result=game.count(dead).result)).dead == dead
