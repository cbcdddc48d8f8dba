import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import goformer
from goformer import Game, GoformerError, IllegalMoveError
from goformer.rules import to_index


def played(env, moves):
    """Each agent's reward and info, after `moves` have ended the game."""
    env.reset()
    for move in moves.split():
        env.step(to_index(move, env.game.size))
    found = {}
    for agent in env.agent_iter():
        observation, reward, is_over, _, info = env.last()
        assert is_over and not observation["action_mask"].any()
        found[agent] = reward, info["lead"]
        env.step(None)
    return found


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # advice, which its own games get too
@pytest.mark.parametrize("options", [{}, {"handicap": 2, "max_moves": 30, "render_mode": "ansi"}])
def test_it_passes_pettingzoos_own_tests(options):
    api_test(goformer.env(size=9, **options), num_cycles=300)
    seed_test(lambda: goformer.env(size=9, **options), num_cycles=20)


# Black has a wall on E and White on F, and then White throws a stone into Black's side.
WALLS = " ".join(f"E{row} F{row}" for row in range(1, 10))


@pytest.mark.parametrize(
    ("rules", "ending", "lead"),
    [
        ({}, "pass pass", 45 - 36 - 7.5),
        ({"komi": 9}, "pass pass", 0),
        ({}, "pass A1 pass pass", 9 - 37 - 7.5),  # Tromp-Taylor: what is not captured lives
        ({}, "pass A1 A2 pass B1 pass pass", 45 - 36 - 7.5),
        ({"rules": "chinese"}, "pass A1 pass pass", 45 - 36 - 7.5),
        ({"rules": "japanese", "komi": 6.5}, "pass A1 pass pass", 36 + 1 - 27 - 6.5),
        ({"max_moves": 18}, "", 45 - 36 - 7.5),
    ],
)
def test_the_reward_follows_the_rules_count(rules, ending, lead):
    env = goformer.env(**rules)
    assert played(env, f"{WALLS} {ending}") == {
        "black_0": (np.sign(lead), lead),
        "white_0": (-np.sign(lead), -lead),
    }
    assert Game.from_sgf(env.game.to_sgf()).margin == lead


def test_an_agent_sees_its_own_side_and_may_not_retake_a_ko():
    env = goformer.env(size=5)
    env.reset()
    for move in ("B1", "C1", "A2", "D2", "B3", "C3", "pass", "B2", "C2"):
        assert env.last()[0]["observation"][..., 3].all() == (move == "B2")
        env.step(to_index(move, 5))
    white, black, ko = env.observe("white_0"), env.observe("black_0"), to_index("B2", 5)
    assert white["observation"].sum((0, 1)).tolist() == [3, 4, 0, 0]
    assert black["observation"].sum((0, 1)).tolist() == [4, 3, 25, 0]
    assert white["observation"][4, 2, 0] == 1  # C1
    assert not white["action_mask"][ko] and not black["action_mask"].any()
    before = env.game
    with pytest.raises(IllegalMoveError, match="ko"):
        env.step(ko)
    for action in (-1, 26, 1.5, None):
        with pytest.raises(GoformerError, match="from 0 to 25"):
            env.step(action)
    assert env.game == before and env.agent_selection == "white_0"


def test_white_starts_a_handicap_game_with_half_a_point():
    env = goformer.env(handicap=3)
    env.reset()
    assert (env.agent_selection, env.game.komi, env.game.handicap) == ("white_0", 0.5, 3)


def test_bad_settings_and_a_missing_extra_are_named(monkeypatch):
    for name, value in ("size", 30), ("rules", "mine"), ("max_moves", 0), ("render_mode", "3d"):
        with pytest.raises(GoformerError, match=str(value)):
            goformer.env(**{name: value})
    monkeypatch.setattr("goformer.evaluation.environment.find_spec", lambda name: None)
    with pytest.raises(GoformerError, match=r"goformer\[env\]"):
        goformer.env()
