import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import DEMO_GAMES, position

from goformer import (
    Game,
    load_player,
    predict_territory,
    read_games,
)
from goformer.features.lines import Lines
from goformer.review.ising_territory import territory_model


@pytest.mark.parametrize("model", [None, territory_model(7)], ids=["default", "write-up"])
@pytest.mark.parametrize("turn", ["B", "W"])
def test_territory_is_from_blacks_view_whoever_moves(turn, model):
    seen = predict_territory(position("..XO..." * 7, turn), model, endings=2, seed=0)
    assert (np.sign(seen.ownership) == [1, 1, 1, -1, -1, -1, -1]).all()
    assert seen.score == pytest.approx(-7.5, abs=4) and seen.endings.shape == (2, 7, 7)


@pytest.mark.parametrize("size", [2, 9, 13, 19])
def test_an_empty_board_is_about_even_and_one_stone_does_not_tip_it(size):
    empty = Game(size=size)
    assert abs(predict_territory(empty).score) < 15
    assert abs(predict_territory(empty.play("B2")).score) < 15


def test_by_default_the_judge_gives_the_score_and_the_field():
    game = next(read_games(DEMO_GAMES)).upto(150)
    seen, judged = (
        predict_territory(game, endings=50, seed=0),
        load_player("darkforest-plus").judge(game),
    )
    assert seen.score == judged.black_lead
    assert np.allclose(seen.ownership, judged.ownership, atol=1e-3)
    sure = abs(seen.ownership) > 0.8
    assert (seen.endings == np.sign(seen.ownership))[:, sure].mean() > 0.98
    assert len({ending.tobytes() for ending in seen.endings}) == 50


def test_sampled_endings_bear_out_the_staged_estimate():
    game = next(read_games(DEMO_GAMES)).upto(60)
    seen = predict_territory(game, "ising-stages", endings=100, seed=0)
    assert np.abs(seen.endings.mean(0) - seen.ownership).mean() < 0.1
    hot, cold = (predict_territory(game, temperature=t).ownership for t in (5, 0.05))
    assert np.abs(hot).mean() < np.abs(seen.ownership).mean() < np.abs(cold).mean()


def test_the_territory_command(cli, tmp_path):
    from PIL import Image

    status, output, _ = cli(
        "territory", DEMO_GAMES, "--move", 150, "--json", "-o", tmp_path / "t.png"
    )
    owners = np.array(json.loads(output)["ownership"])
    assert status == 0 and owners.shape == (19, 19) and owners.min() < -0.9 < 0.9 < owners.max()
    assert Image.open(tmp_path / "t.png").width > 400
    assert (
        cli("territory", "--text", "1. Cc Gg 2. Cg", "--size", 9, "-o", tmp_path / "t.gif")[0] == 0
    )
    assert Image.open(tmp_path / "t.gif").n_frames == 4
    assert "for 9×9, not for 19×19" in cli("territory", DEMO_GAMES, "--model", "ising-9")[2]


def test_the_score_follows_the_rules_and_the_handicap():
    game = Game(size=7, setup_black=(16, 32), komi=0.5).play("D4")
    chinese, plain, japanese = (
        predict_territory(replace(game, rules=name), "ising-stages").score
        for name in ("chinese", "tromp-taylor", "japanese")
    )
    # White is paid for each handicap stone; and by territory, Black's one more stone is no point.
    assert (plain - chinese, plain - japanese) == pytest.approx((2, 1))


def test_the_picture_never_replaces_the_record(cli, tmp_path):
    record = tmp_path / "game.svg"
    record.write_text("(;SZ[9];B[ee])")
    assert cli("territory", record, "-o", record, "--overwrite")[0] == 1
    assert record.read_text() == "(;SZ[9];B[ee])"


@pytest.mark.parametrize("size", [2, 3])
def test_no_lead_is_larger_than_the_board_allows(size):
    judge, game = load_player("darkforest-plus"), Game(size=size).play("B2")
    for komi, black_win_rate in (9.5, 0), (-9.5, 1):
        seen = judge.judge(game.under("chinese", komi))
        assert abs(seen.black_lead + komi) <= size**2 and seen.black_win_rate == black_win_rate
        in_self_play = judge.policy.evaluate_lines(Lines.of([game.under("chinese", komi)]))
        assert in_self_play.judgement() == seen
