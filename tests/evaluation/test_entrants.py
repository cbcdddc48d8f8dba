from dataclasses import dataclass

import numpy as np
import pytest
from helpers import RELEASE, contents
from katago_files import write_network

from goformer import (
    GoformerError,
    Player,
    Policy,
    Suggestion,
    compare_players,
    evaluate,
    load_model,
    load_player,
    run_match,
    run_tournament,
)

SMALL = {"size": 5, "games": 2, "progress": False}


@dataclass
class Sloped(Policy):
    slope: float = 1.0

    def probabilities(self, games):
        weights = np.arange(1, 27) ** self.slope
        return np.tile(weights / weights.sum(), (len(games), 1))


class Passer(Player):
    name = "the passer"
    asked, closed = 0, False

    def suggest(self, game):
        self.asked += 1
        return [Suggestion("pass", 1.0)]

    def close(self):
        self.closed = True


def names(result):
    return [standing.score.player for standing in result.standings]


def test_players_policies_and_models_in_memory_meet_text():
    passer, model = Passer(), load_model(RELEASE / "checkpoints/darkforest")
    result = run_tournament([passer, Sloped(-1.0), model, "patterns"], **SMALL)
    assert names(result)[:2] == ["the passer", "Sloped,slope=-1.0"] and result.games == 12
    assert result.pairings[2].losses == 2 and passer.asked and not passer.closed


def test_a_model_keeps_its_name_until_its_weights_change(tmp_path):
    model, again = (load_model(RELEASE / "checkpoints/darkforest") for _ in range(2))
    first = run_match(model, Passer(), tmp_path, **SMALL)
    assert names(first)[0].startswith("DarkforestModel-")
    assert run_match(again, Passer(), tmp_path, **SMALL) == first
    next(again.parameters()).data += 1
    with pytest.raises(GoformerError, match=r"other settings \(players"):
        run_match(again, Passer(), tmp_path, **SMALL)


def test_a_policy_is_named_by_whatever_network_it_holds():
    policy, seen = Sloped(), set()
    for kind in "darkforest", "gpt2":
        policy.network = load_model(RELEASE / "checkpoints" / kind)
        seen.add(names(run_match(policy, Passer(), **SMALL))[0])
    assert len(seen) == 2 and all(name.startswith("Sloped-") for name in seen)


def test_a_class_from_main_plays_the_same_games_in_workers(tmp_path):
    notebook = {"__name__": "__main__", "Policy": Policy, "np": np}
    cell = "class Even(Policy):\n def probabilities(self, games): return np.ones((len(games), 26))"
    exec(cell, notebook)
    for workers in 1, 2:
        result = run_match(
            notebook["Even"](),
            load_player("random"),
            tmp_path / str(workers),
            workers=workers,
            **SMALL,
        )
        assert names(result)[0] == "Even"
    assert contents(tmp_path / "1/games") == contents(tmp_path / "2/games")


def test_a_comparison_takes_them_too(dataset, tmp_path):
    players, given = [Passer(), Sloped(), load_player("patterns")], ["a", "b", "c"]
    rows = compare_players(players, dataset, tmp_path, names=given, **SMALL).rows
    assert [(row.player, row.games) for row in rows] == [("a", 4), ("b", 4), ("c", 4)]
    assert rows[1].metrics == evaluate(Sloped(), dataset)


@pytest.mark.parametrize(("player", "cause"), [(Passer, r"such as Passer\(\)"), (3, "not int")])
def test_what_is_no_player_is_named(player, cause):
    with pytest.raises(GoformerError, match=cause):
        run_match(player, "random", **SMALL)


def test_a_player_that_cannot_be_copied_says_what_to_do():
    passer = Passer()
    passer.moves = (move for move in ["pass"])
    with pytest.raises(GoformerError, match="pass workers=1"):
        run_match(passer, "random", workers=2, **SMALL)


def test_a_player_in_memory_is_known_by_its_code_and_by_what_it_was_loaded_from(tmp_path):
    def from_cell(power):
        notebook = {"__name__": "__main__", "Policy": Policy, "np": np}
        method = f"def probabilities(self, games): return np.arange(1., 27)[None] ** {power}"
        exec(f"class Mine(Policy):\n {method}", notebook)
        return notebook["Mine"]()

    def from_file(seed):
        return load_player(write_network(tmp_path / "net.bin", seed=seed))

    for make in from_cell, from_file:
        arguments = Passer(), tmp_path / make.__name__
        player = make(1)
        first = run_match(player, *arguments, **SMALL)
        assert run_match(player, *arguments, **SMALL) == first
        assert run_match(make(1), *arguments, **SMALL) == first
        with pytest.raises(GoformerError, match="changed after"):
            run_match(make(2), *arguments, **SMALL)
