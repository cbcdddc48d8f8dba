import pytest

from goformer import Game, GoformerError, Judgement, Player, PointsReward, write_prompt


class Counter(Player):
    """Judges by the stones on the board, and keeps the games that it was shown."""

    def __init__(self):
        self.seen = []

    def suggest(self, game):
        return []

    def judge(self, game):
        self.seen.append(game)
        return Judgement(0.5, float(game.board().stones.sum()))


def test_the_first_move_is_judged_for_the_side_that_makes_it():
    reward = PointsReward(Counter(), size=5)
    black, white = "1. >Ba Aa 2. >", "<5k> 1. Aa >Ba 2. Ee >"
    for prompt in black, white:
        assert reward([prompt] * 4, ["Ab", "Cc", "X", ">Ab Dd >Cc</s>"]) == [2, 1, 0, 2]
        assert reward([prompt] * 5, ["Aa", "Ss", "", "</s>", "Abc"]) == [-30] * 5


def test_the_terms_come_from_the_columns_and_a_handicap_stays_one():
    judge, game = Counter(), Game(size=9, setup_black=(20, 60))
    reward = PointsReward(judge, komi=3, rules="japanese")
    reward([write_prompt(game)] * 2, ["Ee"] * 2, size=[9, 9], komi=[None, 0], trainer_state=None)
    seen = [(g.size, g.handicap, g.komi, g.rules.name, len(g.moves)) for g in judge.seen]
    assert seen == [(9, 2, komi, "japanese", moves) for komi in (3, 0) for moves in (0, 1)]


def test_no_legal_move_is_worse_than_an_illegal_one_and_a_bad_prompt_is_an_error():
    reward = PointsReward(most=2)
    corner, *lost = reward(["1. >Dp Pd 2. >"] * 3, ["Pp", "Aa", "Dp"])
    assert corner > -2 and lost == [-2, -2]
    with pytest.raises(GoformerError, match="occupied"):
        reward(["1. >Dp Dp 2. >"], ["Pp"])
