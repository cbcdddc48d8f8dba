from dataclasses import replace

import numpy as np
import pytest
from datasets import Dataset
from helpers import GOFORMER, position, run

import goformer
from goformer import PatternModel, load_model, train
from goformer.data.labels import Labels
from goformer.data.loading import read_rows
from goformer.search import FEATURES


@pytest.mark.parametrize(
    ("result", "target_playouts", "rises"),
    [("B+R", 0, True), ("W+R", 0, False), ("W+R", 300, True)],
)
def test_balancing_moves_the_playouts_toward_the_target(tmp_path, result, target_playouts, rises):
    # Whoever plays C3 first captures, and wins. A search sees that it is Black.
    start = replace(position(".XOX. .XOX. ..... .OXO. .OXO."), result=result)
    (tmp_path / "game.sgf").write_text("".join(start.play(f"{x}3").to_sgf() for x in "ABC"))
    goformer.build_dataset(tmp_path / "game.sgf", tmp_path / "d")
    options = {"method": "balancing", "target_playouts": target_playouts, "max_eval_games": 0}
    train("patterns", tmp_path / "d", tmp_path / "m", max_steps=40, **options)
    before, after = (
        model.playout_policy().run(start.board(), 2000, seed=0).results(start.komi).mean()
        for model in (goformer.PatternModel(goformer.PatternConfig()), load_model(tmp_path / "m"))
    )
    assert (after - before > 0.08) == rises
    assert load_model(tmp_path / "m").shape_weights.std() > 0.01


def test_policy_gradient_learns_to_rescue_and_not_to_self_atari(dataset, tmp_path):
    train("patterns", dataset, tmp_path, method="policy_gradient", playouts=16, max_steps=25)
    weights = dict(zip(FEATURES, load_model(tmp_path).context_weights, strict=True))
    assert weights["capture_to_rescue"] > 0.1 and weights["self_atari_group"] < -0.1


def _labelled(tmp_path, game, **labels):
    (tmp_path / "game.sgf").write_text(game.to_sgf())
    goformer.build_dataset(tmp_path / "game.sgf", tmp_path / "d")
    (row,) = read_rows(tmp_path / "d")
    return Dataset.from_list([row | Labels([0], ownership=None, **labels).to_columns()] * 4)


def test_the_prior_learns_the_teachers_move_and_leaves_the_playouts(tmp_path):
    start = position("..... .X... ..O.. ..... X....")
    taught = {"probabilities": np.eye(26)[[8]], "black_leads": np.zeros(1)}
    rows = _labelled(tmp_path, start.play("A5"), black_win_rates=np.ones(1), **taught)
    PatternModel.handwritten().save_pretrained(tmp_path / "first")
    train(
        "patterns", rows, tmp_path / "m", method="prior", init_from=tmp_path / "first", max_steps=30
    )
    moves = goformer.load_player(tmp_path / "m").analyze(start, 1).candidates
    assert max(moves, key=lambda move: move.prior).point == 8
    assert load_model(tmp_path / "m").shape_weights.equal(PatternModel.handwritten().shape_weights)

    train("patterns", rows, tmp_path / "n", init_from=tmp_path / "m", max_steps=2)
    assert load_model(tmp_path / "n").prior_weights.equal(load_model(tmp_path / "m").prior_weights)


def test_balancing_follows_a_teacher_rather_than_the_result(tmp_path):
    start = replace(position(".XOX. .XOX. ..... .OXO. .OXO."), result="W+R")
    taught = {"probabilities": np.eye(26)[[12]], "black_leads": np.zeros(1)}
    rows = _labelled(
        tmp_path, replace(start.play("A3"), result="W+R"), black_win_rates=np.ones(1), **taught
    )
    train("patterns", rows, tmp_path / "m", method="balancing", target_playouts=0, max_steps=40)
    before, after = (
        model.playout_policy().run(start.board(), 2000, seed=0).results(start.komi).mean()
        for model in (PatternModel(goformer.PatternConfig()), load_model(tmp_path / "m"))
    )
    assert after - before > 0.08


def test_a_bfloat16_checkpoint_plays(tmp_path):
    load_model("patterns").bfloat16().save_pretrained(tmp_path)
    assert run(*GOFORMER, "suggest", tmp_path, "--text", "1. Dp")  # where onnx is not imported
