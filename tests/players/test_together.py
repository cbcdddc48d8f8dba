from dataclasses import replace

import pytest
from helpers import position

from goformer import Game, Player, Rules, load_player, play_game
from goformer.players.together import Pairing, play_together


class Stubborn(Player):
    def suggest(self, game):
        raise NotImplementedError

    def choose(self, game, **_):
        return "pass"

    def dead_stones(self, game):
        return []


def test_a_dispute_is_settled_by_capturing():
    start = position("..XO... ..XO... XXXO.OO ..XOOO. .OXO... ..XO... ..XO...", "W")
    game = play_game(load_player("patterns,seed=0"), Stubborn(), start)
    assert (game.result, game.board().captures["B"]) == ("W+7.5", 1)


def test_settling_a_dispute_costs_no_territory():
    start = position("..XO... ..XO... XXXO.OO ..XOOO. .OXO... ..XO... ..XO...", "W")
    start = replace(start.play("pass", "pass"), rules=Rules.named("japanese"))
    game = play_game(load_player("patterns,seed=0"), Stubborn(), start)
    # Black has 12 points and a prisoner, and White 17 and komi.
    assert (game.result, game.board().captures["B"]) == ("W+4.5", 0)


@pytest.mark.parametrize(("rules", "result"), [(None, "B+6.5"), ("aga", "B+7.5"), ("jp", "B+6.5")])
def test_a_handicap_game_is_counted_by_its_rules(rules, result):
    start = Game(size=3, setup_black=(3, 5), komi=0.5, rules=rules)
    assert play_game(Stubborn(), Stubborn(), start).result == result


def test_games_at_once_fill_batches_and_are_those_played_one_by_one(monkeypatch):
    player = load_player("darkforest-plus", temperature=1)
    pairings = [Pairing(player, player, Game(size=5), seed) for seed in range(6)]
    one_by_one = [next(play_together([pairing])).game for pairing in pairings]
    evaluate, batches = player.policy.evaluate, []
    monkeypatch.setattr(player.policy, "evaluate", lambda g: batches.append(len(g)) or evaluate(g))
    together = {number: game for number, game, _ in play_together(pairings)}
    assert [together[number] for number in range(6)] == one_by_one
    assert max(batches) == 6 and len(set(one_by_one)) > 3
