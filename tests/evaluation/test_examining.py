import json
from dataclasses import asdict
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

import goformer
from goformer._support.jobs import digest
from goformer.evaluation import examining, ladder
from goformer.evaluation.ratings import rating_against
from goformer.models.identity import stored_identity
from goformer.players.levels import LEVELS

PROBLEMS = """
(;AB[ap:dp][dq][eq:es]AW[aq:cq][cr][dr][ds](;W[ar]C[WRONG])(;W[bs]C[RIGHT]))
(;AB[ap:dp][dq][eq:es]AW[aq:cq][cr][dr][ds];W[kk])
"""


def test_the_ladder_changes_only_with_its_version():
    rungs = (
        [level[:3] for level in LEVELS],
        stored_identity(Path(goformer.checkpoint(ladder.NETWORK))),
    )
    assert (ladder.VERSION, digest([rungs, ladder.RATINGS])) == (
        1,
        "9c7023452422508e0a560b1389ffb011",
    )


def test_a_rating_follows_from_the_score():
    assert rating_against([(100, 10, 20)])[0] == 100
    elo, (low, high) = rating_against([(0, 7500, 10_000)])
    assert elo == pytest.approx(191, abs=1) and (low, high) == pytest.approx((183, 199), abs=1)
    assert rating_against([(0, 20, 20)])[1][0] > 300


def test_it_climbs_to_the_players_level_resumes_and_writes_the_card(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(examining, "_FIRST_LEVEL", 3)
    folder, card = tmp_path / "exam", tmp_path / "README.md"
    card.write_text("---\nlicense: mit\n---\n\n# Mine\n\nMy words.\n")
    command = "exam", "random", "--size", 9, "--games", 2, "-o", folder, "--workers", 1, "--json"
    found = json.loads(cli(*command, "--card", card)[1])
    assert [rung["level"] for rung in found["matches"]] == [1, 3]
    assert found["elo"] < found["elo_interval"][1] < ladder.RATINGS[9][2]
    games = {file: file.stat().st_mtime_ns for file in folder.rglob("*.sgf")}
    assert json.loads(cli(*command, "--card", card)[1]) == found
    assert len(games) == 4 and all(file.stat().st_mtime_ns == games[file] for file in games)
    read = ModelCard.load(card)
    assert [result.metric_value for result in read.data.eval_results] == [found["elo"]]
    assert read.data.license == "mit" and "My words." in read.text and read.text.count("- Elo") == 1
    assert "the player changed" in cli("exam", "patterns", *command[2:])[2]


def test_problems_are_answered_near_their_stones_and_once(tmp_path, monkeypatch):
    (tmp_path / "p.sgf").write_text(PROBLEMS)
    options = {"games": 0, "output": tmp_path / "exam", "progress": False}
    found = goformer.exam("darkforest-plus,visits=100", tmp_path / "p.sgf", **options)
    assert (found.problems.solved, found.problems.total, found.elo) == (1, 2, None)
    assert found.problems.missed == ["p.sgf#2"]
    monkeypatch.delattr(examining, "_answer")
    assert asdict(
        goformer.exam("darkforest-plus,visits=100", tmp_path / "p.sgf", **options)
    ) == asdict(found)


def test_what_cannot_be_examined_is_refused_first(cli, tmp_path):
    for flags, cause in (
        (["random", "--size", 13], "19×19 and 9×9"),
        (["random", "--games", 0], "no problems"),
        (["goformer-19", "--size", 9], "cannot play on 9×9"),
        (["random", "--card", tmp_path / "none.md"], "no such card"),
    ):
        assert cause in cli("exam", *flags, "-o", tmp_path / "exam")[2]
    assert not (tmp_path / "exam").exists()
