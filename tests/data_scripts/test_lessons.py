import json

import numpy as np
import pytest

from goformer import Game, load_player, make_lessons
from goformer.data.labels import Labels
from goformer.data.loading import read_rows
from goformer.data.schema import from_row
from goformer.data_scripts import hard_cases, lessons, teaching
from goformer.errors import GoformerError
from goformer.review.ladders import ladders_on

LADDER = "(;SZ[19]AB[do][ep][fp]{}AW[eo][pp][cq]{}PL[B])"


def test_lessons_grow_from_training_games_and_have_the_teachers_labels(
    dataset, tiny_katago, cli, tmp_path
):
    players = "--student", "darkforest-plus", "--teacher", tiny_katago
    options = "--games", 4, "--workers", 1, "--json"
    status, output, _ = cli("data", "lessons", dataset, "-o", tmp_path / "out", *players, *options)
    rows, teacher = list(read_rows(tmp_path / "out")), load_player(tiny_katago)
    assert status == 0 and json.loads(output)["kept"] == len(rows) > 4
    for row in rows:
        game, labels = from_row(row), Labels.from_row(row)
        assert labels.counts == sorted(set(labels.counts)) and labels.counts[-1] == len(game.moves)
        seen = teacher.evaluate([game.upto(count) for count in labels.counts])
        assert labels.black_leads == pytest.approx(seen.black_leads, abs=0.051)
    assert "model-labelled, by tiny.bin.gz" in (tmp_path / "out/README.md").read_text()
    drawn = [game.id for game in lessons._drawn(str(dataset), 10**6, 0)]
    assert drawn == [row["id"] for row in read_rows(dataset, "train")]


def test_a_stopped_run_resumes_to_the_same_rows(dataset, tiny_katago, tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "_GAMES_A_TASK", 2)
    options = {"student": str(tiny_katago), "teacher": "darkforest-plus", "games": 5, "workers": 1}
    make_lessons(dataset, tmp_path / "whole", **options)
    calls = []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return teaching.lessons_from(*arguments)

    monkeypatch.setattr(lessons, "lessons_from", failing)
    with pytest.raises(KeyboardInterrupt):
        make_lessons(dataset, tmp_path / "stopped", **options)
    make_lessons(dataset, tmp_path / "stopped", **options)
    assert len(calls) == 4
    assert list(read_rows(tmp_path / "stopped")) == list(read_rows(tmp_path / "whole"))


def test_a_board_that_the_student_cannot_play_is_refused(dataset, tmp_path):
    with pytest.raises(GoformerError, match="not on 9×9"):
        make_lessons(dataset, tmp_path / "x", student="goformer-19", teacher="patterns", sizes=[9])
    assert not list(tmp_path.iterdir())


def test_the_student_plays_on_from_where_it_differs_most(demo_games, monkeypatch):
    player, game = load_player("darkforest-plus"), demo_games[0]
    monkeypatch.setattr(teaching, "varied_record", lambda record, _: record)
    evaluate, wrong = player.evaluate, []

    def misjudging(games):
        seen = evaluate(games)
        if not wrong:
            wrong.append(games[3])
            seen.black_leads[3] += 30
        return seen

    monkeypatch.setattr(player, "evaluate", misjudging)
    teacher, rng = load_player("darkforest-plus"), np.random.default_rng(0)
    _, (played, labels), *_ = teaching.lessons_from([game], player, teacher, rng)
    start = len(wrong[0].moves)
    assert played.moves[:start] == wrong[0].moves and start <= labels.counts[0] < start + 24


def test_positions_around_a_jump_of_the_lead_are_asked_about():
    leads, rng = np.repeat([0.0, 900.0], 20), np.random.default_rng(0)
    assert {19, 20, 39} < set(teaching._worth_asking(hard_cases.Trial(Game()), leads, rng))


@pytest.mark.parametrize(("black", "white", "works"), [("[pd]", "", True), ("", "[pd]", False)])
def test_a_ladder_is_found_and_read(black, white, works):
    game = Game.from_sgf(LADDER.format(black, white))
    (ladder,) = ladders_on(game.board())
    end = game.play(*ladder.line).board()
    assert ladder.works == works and bool(end.chain("E5")) != works and len(ladder.line) > 16


def test_a_fight_keeps_near_the_last_move():
    trial = hard_cases.fight(Game().play("K10"))
    rng = np.random.default_rng(0)
    ((game, leads),) = hard_cases.played_out(load_player("darkforest-plus"), [trial], rng)
    places = np.array([divmod(move.point, 19) for move in game.moves])
    assert len(leads) == len(game.moves) == 41 and abs(np.diff(places, axis=0)).max() <= 2


def test_only_a_counted_game_with_shared_liberties_is_a_seki():
    seki = "(;SZ[5]RE[B+1]AB[ba:da][ac:ec]AW[ab:eb])"
    rng = np.random.default_rng(0)
    assert hard_cases.seki(Game.from_sgf(seki), rng)
    assert not hard_cases.seki(Game.from_sgf(seki.replace("B+1", "B+R")), rng)
    assert not hard_cases.seki(Game.from_sgf(seki.replace("[ac:ec]", "[ad:ed]")), rng)


def test_a_teacher_that_runs_a_lost_ladder_is_overruled():
    for black, white, share in ("[pd]", "", 0.04), ("", "[pd]", 0.8):
        start = Game.from_sgf(LADDER.format(black, white))
        (ladder,) = ladders_on(start.board())
        chances = np.zeros((1, 362))
        chances[0, [ladder.line[3], 0]] = 0.8, 0.2
        labels = Labels([3], chances, np.zeros(1), np.zeros(1), None)
        mended = teaching._without_lost_ladders(start.play(*ladder.line[:3]), labels)
        assert mended.probabilities[0, ladder.line[3]] == pytest.approx(share, abs=0.005)


def test_ladders_alone_can_be_asked_for(tiny_katago):
    record = Game.from_sgf(LADDER.format("[pd]", "")).play(
        *["T19", "T1", "S19", "S1", "R19", "R1", "Q19", "Q1"]
    )
    player, rng = load_player(tiny_katago), np.random.default_rng(0)
    ((game, _),) = teaching.lessons_from([record], player, player, rng, only_ladders=True)
    assert [move.point for move in game.moves[6:8]] == next(ladders_on(record.board())).line[:2]
