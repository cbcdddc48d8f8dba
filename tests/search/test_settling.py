from dataclasses import replace

import numpy as np
from helpers import position

from goformer import load_player
from goformer.search.settling import Fates


def test_a_fight_gives_a_group_its_move_however_sure_the_first_look_is():
    network = load_player("darkforest-plus@1").network_evaluator()

    def sure_of_black_at_first(games):
        seen = network(games)
        is_first = np.array([[[not game.moves]] for game in games])
        return replace(seen, ownership=np.where(is_first, 1.0, seen.ownership))

    straight_three = "...OX.... OOOOX.... XXXXX.... XXXXXXXXX OOOOOOOOO " + "." * 36
    fates = Fates(sure_of_black_at_first, position(straight_three).board())
    fates.fight()
    assert fates.dead() == []
