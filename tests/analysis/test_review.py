import json
import pickle
from dataclasses import asdict, replace

import numpy as np
import pytest
from helpers import MADE, ROOT, position, write_games
from scripted_judge import FLAWED, WALLED, prize_judge
from sgfmill import sgf

from goformer import Game, GameTree, load_player, read_games, read_trees, review_game
from goformer.analysis import review as reviewing
from goformer.analysis._steadying import _smoothed, steadied
from goformer.analysis.findings import PositionReview, Review
from goformer.rules import to_vertex

LESSON = ROOT / "tests/records/reports/review.sgf"


def reviewed(record, errors=None, **options):
    return review_game(record, judge=prize_judge(errors), progress=False, **options)


@pytest.fixture
def scripted(monkeypatch):
    """Puts the scripted judge in the default one's place, and lists the players that are loaded."""
    loaded = []

    def load(name):
        loaded.append(name)
        return prize_judge() if name == "darkforest-plus" else load_player(name)

    monkeypatch.setattr(reviewing, "load_player", load)
    return loaded


def test_mistakes_are_the_points_lost_worst_first_with_the_better_line():
    review = reviewed(FLAWED)
    found = [(m.move, m.color, m.played, m.points_lost, m.band, m.checked) for m in review.mistakes]
    assert found == [(2, "W", "E5", 20, "blunder", True), (5, "B", "A1", 4, "mistake", True)]
    assert review.mistakes[0].line[:3] == ("G7", "C7", "G3") and review.swings[0][0] == 2
    rows = {(row.color, row.phase): row for row in review.summary}
    assert list(rows) == [("B", "opening"), ("B", "game"), ("W", "opening"), ("W", "game")]
    white = rows["W", "game"]
    assert (white.mean_points_lost, white.best_moves, white.bands["blunder"]) == (6.67, 2, 1)


def test_search_clears_a_move_that_only_the_first_look_blames():
    game = FLAWED.upto(5).play("G3", "B1", "B2", "J1", "J2")
    judge = prize_judge({8: 15})
    assert judge.judge(game.upto(8)).black_lead - judge.judge(game.upto(7)).black_lead == 15
    assert [mistake.move for mistake in reviewed(game, {8: 15}).mistakes] == [2, 5]


def test_wavering_is_no_mistake_but_a_lasting_fall_keeps_its_size(demo_games):
    game = demo_games[0].upto(60)
    played = [to_vertex(move.point, 19) for move in game.moves]
    leads = [(8 if n <= 30 else -12) + 2.0 * game.upto(n).turn.sign for n in range(61)]
    seen = [  # every third move is the judge's own choice
        PositionReview(1 / (1 + np.exp(-lead / 10)), (best,), {}, black_lead=lead)
        for n, lead in enumerate(leads)
        for best in [played[n] if n % 3 == 1 else "pass"]
    ]
    assert len(Review(game, seen).mistakes) == 40
    review = Review(game, steadied(game, seen))
    ((move, lost),) = [(mistake.move, mistake.points_lost) for mistake in review.mistakes]
    assert move == 31 and lost == pytest.approx(20, abs=1.5)
    for each in review.positions:
        assert each.black_win_rate == pytest.approx(1 / (1 + np.exp(-each.black_lead / 10)), 1e-3)


def test_the_smoother_solves_its_least_squares():
    seen, noises, changes = np.random.default_rng(0).uniform(0.1, 9, (3, 12))
    steps = np.diff(np.eye(12), axis=0)
    normal = np.diag(1 / noises) + steps.T @ np.diag(1 / changes[1:]) @ steps
    assert _smoothed(seen, noises, changes[1:]) == pytest.approx(
        np.linalg.solve(normal, seen / noises)
    )


def test_figures_repeat_and_agree_with_each_other(tiny_katago, demo_games):
    game = demo_games[0].upto(12)
    first, again = (
        review_game(game, judge=str(tiny_katago), playouts=4, progress=False) for _ in range(2)
    )
    assert first == again
    noisy = reviewed(FLAWED, {1: 2.34, 2: -1.11, 3: 7.77, 5: 0.55})
    assert noisy.mistakes
    for mistake in noisy.mistakes:
        before, after = (p.black_lead for p in noisy.positions[mistake.move - 1 : mistake.move + 1])
        assert mistake.points_lost == pytest.approx(mistake.color.sign * (before - after))


@pytest.mark.parametrize(
    ("game", "result"),
    [
        (WALLED.play("pass", "pass"), "B+2.5"),  # 45 against 36
        (replace(WALLED, rules="japanese", result="B+9.5"), "B+2.5"),  # 35 and a prisoner, 27
        (replace(WALLED, result="W+R"), None),
        (replace(WALLED.upto(14), result="B+2.5"), None),  # the walls do not reach the edge
        (WALLED, None),
    ],
)
def test_a_finished_game_is_counted_and_offers_no_moves(game, result):
    last = reviewed(game).positions[-1]
    assert (last.ending and last.ending.result) == result
    if result:
        assert (last.ending.dead, last.black_lead, last.black_win_rate) == (("B5",), 2.5, 1)
        assert last.best_line == ("pass",) and not last.choices


def test_a_record_that_leaves_neutral_points_and_names_no_rules_is_counted_by_territory():
    game = Game(size=9, komi=6.5).play(*(f"{x}{y}" for y in range(1, 9) for x in "EF"))
    game = replace(game.play("D9", "F9", "D8"), result="B+0.5")  # E9 is neutral
    ending = reviewed(game).positions[-1].ending
    assert (ending.rules, ending.black_points, ending.white_points) == ("japanese", 34, 33.5)


def test_the_dead_stones_that_a_record_marks_are_believed():
    tree = GameTree.from_game(WALLED.play("pass", "pass"))
    tree.main_line()[-1].set("TW", "aa")
    assert reviewed(tree).positions[-1].ending.dead == ("A9",)


def test_an_edit_is_no_mistake_and_a_move_in_the_root_has_its_variation():
    tree = GameTree.from_sgf("(;SZ[9]B[ee];W[cg];B[gc];AE[gc]AW[gc];W[cc])")
    review = reviewed(tree)
    assert [mistake.move for mistake in review.mistakes] == [1]
    saved = GameTree.from_sgf(review.to_sgf())
    assert saved.game() == tree.game() and len(saved.root.children) == 2


def test_the_saved_review_keeps_the_record_and_does_not_repeat_itself(cli, tmp_path, scripted):
    once, twice = tmp_path / "once.sgf", tmp_path / "twice.sgf"
    assert cli("review", LESSON, "-o", once)[0] == cli("review", once, "-o", twice)[0] == 0
    assert once.read_text() == twice.read_text()
    root = sgf.Sgf_game.from_bytes(once.read_bytes()).get_root()
    assert (root.get("RU"), root.get("EV")) == ("Japanese", "Club night")
    played, better = root
    assert played.get("C").startswith("My own note\n\n") and "Better: C3" in played.get("C")
    assert played.get("BM") == 2 and better.get_move() == ("b", (2, 2))
    assert (played[1].get_move(), played[1].get("C")) == (("w", (2, 6)), "Teacher's idea")
    assert list(read_games(once)) == list(read_games(LESSON))


def test_what_the_first_release_filled_in_is_there_when_it_is_read(scripted, monkeypatch):
    monkeypatch.setattr(reviewing, "bundled_models", lambda: ["darkforest-plus", "patterns"])
    review = review_game(FLAWED, progress=False)
    assert "Next, by" in review.to_sgf() and scripted == ["darkforest-plus"]
    first = review.positions[0]
    assert first.suggestions["patterns"][0].probability > 0 and first.territory == first.black_lead
    assert json.loads(json.dumps(asdict(first)))["suggestions"]["patterns"]
    assert pickle.loads(pickle.dumps(review)) == review
    assert scripted == ["darkforest-plus", "patterns"]


def test_a_judge_without_heads_with_the_first_releases_flags(cli, tmp_path):
    start = position("O...OX. OOOOOXX XXXXXX. OOOOOXX .O.OOOO OOOXXXX .OOX.X.")
    (tmp_path / "g.sgf").write_text(start.play("pass", "C7").to_sgf())
    flags = "--judge", "patterns", "--player", "random", "--territory", "--playouts", 900, "--json"
    status, output, _ = cli("review", tmp_path / "g.sgf", "-o", tmp_path / "out.sgf", *flags)
    report = json.loads(output)
    for worst in report["swings"][0], report["mistakes"][0]:
        assert (status, worst["move"], worst["color"], worst["better"]) == (0, 1, "B", "C7")
    assert list(report["positions"][0]["suggestions"]) == ["random"]
    played, better, *_ = sgf.Sgf_game.from_bytes((tmp_path / "out.sgf").read_bytes()).get_root()
    assert played.get("BM") and "largest swings" in played.get("C") and "Ising" in played.get("C")
    assert better.get_move() == ("b", (6, 2))


def test_an_outside_engine_judges(gnugo):
    review = review_game(Game(size=5).play("A1", "C3"), judge=gnugo, progress=False)
    assert review.positions[0].best_line == ("C3",) and review.mistakes[0].move == 1


def test_many_files_and_an_illegal_game(cli, tmp_path, scripted):
    club = write_games(tmp_path / "club.sgf", [FLAWED, WALLED])
    inputs = MADE / "bad-occupied-point.sgf", club, LESSON
    status, output, errors = cli("review", *inputs, "-o", tmp_path / "all.sgf", "--json")
    report = json.loads(output)
    assert status == 0 and "bad-occupied-point.sgf" in errors and len(report["rejected"]) == 1
    assert [len(game["positions"]) for game in report["games"]] == [7, 21, 4]
    assert report["mistakes"] == report["games"][0]["mistakes"]
    assert len(list(read_trees(tmp_path / "all.sgf"))) == 4
    status, output, _ = cli("review", *inputs, LESSON, "-o", tmp_path / "each")
    names = {path.name for path in (tmp_path / "each").iterdir()}
    assert names == {"club-1.sgf", "club-2.sgf", "review.sgf", "review (2).sgf"}
    assert "blunder" in output and "Ansa against Birk" in output


def test_the_command_replaces_no_input_and_names_a_bad_one(cli, tmp_path, scripted):
    mine = write_games(tmp_path / "mine.sgf", [FLAWED])
    for output in mine, tmp_path:
        status, _, errors = cli("review", mine, "-o", output, "--overwrite")
        assert status == 1 and "is an input" in errors and mine.read_text() == FLAWED.to_sgf()
    status, _, errors = cli("review", MADE / "bad-ko-retake.sgf", "-o", tmp_path / "out.sgf")
    assert status == 1 and errors.count("\n") == 1 and "move 10" in errors
