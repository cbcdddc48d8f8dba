import json
from dataclasses import replace

import pytest
from browsing import click, has, in_one_browser, says
from helpers import ROOT, write_games
from scripted_judge import FLAWED, prize_judge
from sgfmill import sgf_grammar

import goformer
from goformer.records.problems import read_problems
from goformer.review import drills
from goformer.review.judge import Judge
from goformer.rules import to_index

JUDGE = f"py:{ROOT}/tests/support/scripted_judge.py:prize_judge"
NAME = "Birk <b>Ek"
GAMES = [
    replace(FLAWED, white=NAME, date="2026-05-02"),
    replace(
        FLAWED.upto(0).play("A1", "C3", "G7", "C7"), black=NAME, white="Cleo", date="2026-05-01"
    ),
]


@pytest.fixture(autouse=True)
def one_view(monkeypatch):
    """The scripted judge's prizes do not turn with the board."""
    monkeypatch.setattr(drills, "_OTHER_VIEWS", ())


def test_an_answer_that_changes_when_the_board_is_turned_makes_no_problem(monkeypatch):
    judge = prize_judge()
    review = goformer.review_game(GAMES[1], judge=judge, progress=False)
    assert drills.find_drills(review, review.mistakes, Judge(judge))
    monkeypatch.undo()
    assert not drills.find_drills(review, review.mistakes, Judge(judge))


def test_only_new_games_are_reviewed_and_nothing_of_the_users_is_lost(cli, tmp_path):
    write_games(tmp_path / "a.sgf", GAMES[:1])
    command = "study", tmp_path, "--player", " birk<B>  ek", "-o", tmp_path / "out", "--json"
    first = json.loads(cli(*command, "--judge", JUDGE)[1])
    assert (first["player"], first["games"], first["reviewed"], first["problems"]) == (
        NAME,
        1,
        1,
        1,
    )
    assert first["by_phase"]["game"] == [6.67, 1.33]
    (review,) = tmp_path.glob("out/reviews/*.sgf")
    review.write_text(mine := review.read_text().replace("C[", "C[Mine. ", 1))

    write_games(tmp_path / "b.sgf", [*GAMES, replace(FLAWED, black="Dag")])
    _, printed, errors = cli(*command, "--judge", JUDGE)
    assert [json.loads(printed)[key] for key in ("games", "reviewed")] == [2, 1]
    assert "1 of the games" in errors and review.read_text() == mine
    problems = list(read_problems(tmp_path / "out/problems.sgf"))
    assert [each.answers for each in problems] == [{to_index(v, 9)} for v in ("C3", "G7")]
    assert len(sgf_grammar.parse_sgf_collection((tmp_path / "out/problems.sgf").read_bytes())) == 2
    assert str(ROOT) not in (tmp_path / "out/index.html").read_text() + review.read_text()
    assert json.loads(cli(*command, "--workers", 2)[1])["reviewed"] == 2


def test_a_wrong_name_lists_the_right_ones_and_a_strangers_folder_is_refused(tmp_path):
    games = write_games(tmp_path / "a.sgf", GAMES)
    with pytest.raises(goformer.GoformerError, match=f"the players are {NAME}, Ansa, Cleo"):
        goformer.study(games, "Birke", tmp_path / "out")
    with pytest.raises(goformer.GoformerError, match="holds no study of ours"):
        goformer.study(games, "Ansa", tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["a.sgf"]


@in_one_browser
def test_figures_lead_to_positions_and_a_missed_problem_comes_back(page, tmp_path):
    games = write_games(tmp_path / "a.sgf", GAMES)
    found = goformer.study(games, NAME, tmp_path / "out", judge=JUDGE, workers=1, progress=False)
    page.context.set_offline(True)
    page.goto(found.page.as_uri())
    says(page, "#scope", f"{NAME} beside the opponents in 2 games")
    page.click("#phases .others >> nth=0")
    has(page, "#mistakes button", 1)
    says(page, "#verdict", "Black played A1 and lost 4.0 points")
    page.click("#figures-tab")
    page.click("#history .own circle >> nth=1")
    says(page, "#verdict", "White played E5")
    page.click("#punishment")
    has(page, "#positions-board .line.worse[data-vertex=E5]", 1)

    page.click("#drill-tab")
    says(page, "#task", "Black to play")
    click(page, "A1")
    says(page, "#outcome.wrong", "A1 loses")
    click(page, "C3")
    says(page, "#outcome.right", "Right: C3")
    page.click("#next-problem")
    click(page, "G7")
    says(page, "#standing", "Solved: 1 of 2. Due now: 1.")
    page.reload()
    says(page, "#task", "Black to play")
    says(page, "#standing", "Solved: 1 of 2.")
