import json
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import MADE, ROOT, position, write_games
from scripted_judge import FLAWED, WALLED, prize_judge
from sgfmill import sgf

from goformer import (
    Game,
    GameTree,
    RecordError,
    load_player,
    parse_games,
    read_games,
    read_trees,
    review_game,
)
from goformer.cli.review import review as review_command
from goformer.review import reviewing
from goformer.review.earlier_review import remove_review
from goformer.review.findings import PositionReview, Review
from goformer.review.steadying import _smoothed, steadied
from goformer.rules import to_vertex
from goformer.web import review_html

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
    assert review.mistakes[0].line[:3] == ("G7", "C7", "G3")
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
    ending = reviewed(Game.from_sgf(game.to_sgf())).positions[-1].ending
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


def test_a_review_asks_nobody_but_its_judge(cli, tmp_path, scripted):
    report = json.loads(cli("review", LESSON, "-o", tmp_path / "out.sgf", "--json")[1])
    first = report["positions"][0]
    assert scripted == list(first["suggestions"]) == ["darkforest-plus"]
    assert first["territory"] is None and report["mistakes"] and "games" not in report


def test_a_judge_without_heads_with_an_adviser_and_territory(cli, tmp_path):
    start = position("O...OX. OOOOOXX XXXXXX. OOOOOXX .O.OOOO OOOXXXX .OOX.X.")
    (tmp_path / "g.sgf").write_text(start.play("pass", "C7").to_sgf())
    flags = "--judge", "patterns", "--adviser", "random", "--territory", "--playouts", 900, "--json"
    status, output, _ = cli("review", tmp_path / "g.sgf", "-o", tmp_path / "out.sgf", *flags)
    report = json.loads(output)
    worst = report["mistakes"][0]
    assert (status, worst["move"], worst["color"], worst["better"]) == (0, 1, "B", "C7")
    assert list(report["positions"][0]["suggestions"]) == ["random"]
    played, better, *_ = sgf.Sgf_game.from_bytes((tmp_path / "out.sgf").read_bytes()).get_root()
    assert played.get("BM") and "Ising" in played.get("C")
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
    assert list(report) == ["games", "rejected"]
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


def test_a_second_review_replaces_the_first_and_keeps_what_people_wrote():
    own = GameTree.from_game(FLAWED)
    own.move_nodes()[0].set("SBKV", "12.00")
    own.move_nodes()[0].set("BM", "1")
    own.move_nodes()[1].comment = "Before"
    own.root.add_variation("E5")[0].comment = "Teacher prefers E5."
    first = replace(reviewed(own, {3: 30, 4: 30}), judge="another judge")
    marked = GameTree.from_sgf(first.to_sgf())
    assert first.mistakes != reviewed(own).mistakes
    for tree in own, marked:
        tree.move_nodes()[1].comment += "\n\nAfter"
    assert nodes_of(reviewed(marked).to_sgf()) == nodes_of(reviewed(own).to_sgf())


def nodes_of(text):
    return [node.properties for node in GameTree.from_sgf(text).nodes()]


def test_a_better_line_that_someone_has_added_to_stays():
    marked = GameTree.from_sgf(reviewed(FLAWED).to_sgf())
    marked.move_nodes()[0].children[1].children[0].comment = "I see"
    remove_review(marked)
    assert [node.comment for node in marked.nodes() if node.comment] == ["I see"]
    assert [len(node.children) for node in marked.main_line()] == [1, 2, 1, 1, 1, 1, 0]


def test_an_earlier_judges_dead_stones_are_not_believed():
    judge = prize_judge()
    judge.dead_stones = lambda game: [0]
    first = review_game(WALLED.play("pass", "pass"), judge=judge, progress=False)
    assert first.positions[-1].ending.dead == ("A9",)
    assert reviewed(GameTree.from_sgf(first.to_sgf())).positions[-1].ending.dead == ("B5",)


def test_the_reviews_of_earlier_releases_are_removed_too():
    own, marked = (next(read_trees(LESSON.with_name(f"{n}.sgf"))) for n in ("lesson", "reviewed"))
    remove_review(marked)
    assert nodes_of(marked.to_sgf()) == nodes_of(own.to_sgf())
    first = GameTree.from_sgf(
        "(;SZ[9]C[Black's win rate: 50%\nNext, the search plays C3 D4\npatterns: G3 9%]SBKV[50]"
        "(;B[aa]BM[1]C[Black's win rate: 9%\nOne of the largest swings: this move lost 41%.\n"
        "Ising territory: W+3.1\nNext, the search plays pass]SBKV[9])"
        "(;B[cg]C[The search prefers C3.];W[df])(;B[gg]C[patterns prefers G3.]))"
    )
    remove_review(first)
    assert first.to_sgf() == "(;SZ[9]\n;B[aa])\n"


def test_every_form_says_what_was_assumed_and_flags_override(cli, tmp_path, scripted):
    game = replace(WALLED.play("pass", "pass"), komi=None, result="B+9", rules="chinese")
    record, out = write_games(tmp_path / "old.sgf", [game]), tmp_path / "out.sgf"
    text = cli("review", record, "-o", out)[1]
    assert "assumes no komi." in text and "assumes no komi." in out.read_text() and "B+9." in text
    report = json.loads(cli("review", record, "-o", tmp_path / "out.html", "--json")[1])
    assert (report["assumed"], report["komi"]) == (["komi"], 0)
    assert '"assumed":["komi"]' in (tmp_path / "out.html").read_text()
    flags = "--rules", "japanese", "--komi", 0.5, "--json", "--overwrite"
    report = json.loads(cli("review", record, "-o", out, *flags)[1])
    assert (report["assumed"], report["positions"][-1]["ending"]["result"]) == ([], "B+8.5")
    assert "was told japanese rules and komi 0.5." in out.read_text()
    cli("review", out, "-o", tmp_path / "again.sgf")
    assert "was told" not in (tmp_path / "again.sgf").read_text()


def test_nothing_that_is_written_holds_a_local_path(cli, tmp_path, tiny_katago):
    record = tmp_path / "game.sgf"
    record.write_text("(;SZ[5];B[aa](;W[bb])(;AB[zz]))")
    for name in "out.sgf", "out.html":
        flags = "--judge", tiny_katago, "--adviser", f"{tiny_katago},visits=2", "--playouts", 1
        assert cli("review", record, "-o", tmp_path / name, *flags)[0] == 0
        text = (tmp_path / name).read_text()
        assert "tiny.bin.gz" in text and tmp_path.parent.name not in text


def test_our_own_page_is_no_record(demo_games):
    tree = GameTree.from_game(FLAWED)
    tree.root.comment = f"</script><!--{demo_games[0].to_sgf()}".replace("\n", "")
    page = review_html(reviewed(tree))
    assert json.loads(page.split('id="data">')[1].split("</script>")[0]) and "<!--(" not in page
    with pytest.raises(RecordError, match="this is not an SGF"):
        list(parse_games(page))


def test_a_format_that_cannot_be_written_is_refused(cli, tmp_path, scripted):
    status, _, errors = cli("review", LESSON, "-o", tmp_path / "x.pdf")
    assert status == 1 and "written as .pdf" in errors and not [*scripted, *tmp_path.iterdir()]
    assert cli("review", LESSON, "-o", f"{tmp_path}/v1.2/")[0] == 0
    assert os.listdir(tmp_path / "v1.2") == ["review.sgf"]


def test_a_reader_that_stops_early_costs_no_review(tmp_path, scripted, monkeypatch):
    def write(text):
        raise BrokenPipeError

    club = write_games(tmp_path / "club.sgf", [FLAWED, WALLED])
    with monkeypatch.context() as patch, pytest.raises(BrokenPipeError):
        for stream in sys.stdout, sys.stderr:
            patch.setattr(stream, "write", write)
        review_command([str(club), str(MADE / "bad-ko-retake.sgf")], str(tmp_path / "out.sgf"))
    assert (tmp_path / "out.sgf").read_text().count("points lost a move") == 4


@pytest.fixture
def killed(cli, tmp_path, scripted, monkeypatch):
    """Reviews the folder `club` until its third game."""

    def run(*arguments):
        def load(name):
            if len(scripted) == 2:
                raise KeyboardInterrupt
            return whole(name)

        with monkeypatch.context() as patch:
            patch.setattr(reviewing, "load_player", load)
            assert cli("review", "club", *arguments)[0]
        scripted.clear()

    whole = reviewing.load_player
    monkeypatch.chdir(tmp_path)
    (tmp_path / "club").mkdir()
    for name, game in zip(
        "abc", [FLAWED, WALLED.play("pass", "pass"), FLAWED.upto(3)], strict=True
    ):
        write_games(tmp_path / f"club/{name}.sgf", [game])
    return run


@pytest.mark.parametrize("output", ["out.sgf", "out.html", "out", "club/out"])
def test_a_killed_review_goes_on(output, killed, cli, tmp_path, scripted):
    def contents(path):
        return (
            {p.name: p.read_text() for p in path.iterdir()} if path.is_dir() else path.read_text()
        )

    unbroken = cli("review", "club", "-o", f"whole/{output}", "--json")
    scripted.clear()
    killed("-o", output)
    assert cli("review", "club", "-o", output, "--json") == unbroken and len(scripted) == 1
    assert contents(tmp_path / output) == contents(tmp_path / "whole" / output)
    assert not list(tmp_path.rglob(".*"))


def test_a_killed_review_does_not_go_on_as_another(killed, cli, tmp_path, scripted):
    killed("-o", "out.sgf")
    again = "review", "club", "-o", "out.sgf"
    assert "the judge changed" in cli(*again, "--judge", "patterns")[2]
    assert "other settings (komi)" in cli(*again, "--komi", 3)[2]
    write_games(tmp_path / "club/a.sgf", [FLAWED.upto(2)])
    assert "the records changed" in cli(*again)[2] and not scripted
    assert cli(*again, "--overwrite")[0] == 0 and len(scripted) == 3


def test_going_on_replaces_only_what_the_killed_run_was_told_to(killed, cli, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/c.sgf").write_text("old")
    killed("-o", "out", "--overwrite")
    (tmp_path / "out/a.sgf").write_text("my notes")
    (tmp_path / "out/c.sgf").write_text("new")
    assert "c.sgf already exists" in cli("review", "club", "-o", "out")[2]
    (tmp_path / "out/c.sgf").write_text("old")
    assert cli("review", "club", "-o", "out")[0] == 0
    assert (tmp_path / "out/a.sgf").read_text() == "my notes"
    assert "win rate" in (tmp_path / "out/c.sgf").read_text()
