import re
import shlex
from dataclasses import replace

import pytest
from helpers import GOFORMER, position, random_game
from katago_files import SETTINGS, start_katago

from goformer import Game, load_player
from goformer.players.gtp_analysis import read_analysis
from goformer.players.gtp_player import split_command
from goformer.rules import Color, handicap_points
from goformer.testing import check_player

SPLIT = ". . . X O . .  " * 7


def test_an_engine_without_analysis_is_judged_by_playouts(gnugo):
    game = position(SPLIT, "W")
    with load_player(gnugo) as player:
        check_player(player, size=7)
        assert player.judge(game) == load_player("patterns").judge(game)


def test_katago_suggests_and_judges_for_either_side(katago, tiny_katago, tmp_path):
    with start_katago(katago, tiny_katago, tmp_path) as program:
        for moves in 6, 7:
            game = random_game(7, moves, seed=1)
            assert program.judge(game).ownership.shape == (7, 7)
            suggestions = program.suggest(game)
            assert len(suggestions) > 1 and suggestions[0].lead is not None
            assert sum(s.probability for s in suggestions) == pytest.approx(1)
            game.play(program.choose(game))


@pytest.mark.parametrize("rules", [None, "aga", "japanese"])
def test_katago_counts_a_handicap_as_we_do(rules, katago, tiny_katago, tmp_path):
    game = Game(size=7, setup_black=tuple(sorted(handicap_points(7, 3))), rules=rules)
    with start_katago(katago, tiny_katago, tmp_path) as program:
        program._show(game)
        words = program.send("kata-raw-nn 0").split()
    lead = -float(words[words.index("whiteLead") + 1])
    assert lead == pytest.approx(load_player(tiny_katago).judge(game).black_lead, abs=0.01)


def test_katago_is_told_the_terms_that_we_count_by(katago, tiny_katago, tmp_path):
    records = {  # and White's points on an empty board
        "KM[0.5];B[cc];B[ee];B[ce]": 3.5,
        "KM[0.5];B[cc];B[ee];B[ce];W[ec]": 3.5,
        "KM[0.5];B[cc];B[ee];B[ce];W[ec];W[eb]": 0.5,
        "KM[0.5]AB[cc][ee][ce];W[ec]": 3.5,
        "KM[0.5]AB[cc][ee][ce];W[ec];W[eb]": 0.5,
        "KM[0.5]AB[cc][ee][ce]PL[B]": 0.5,
        "DT[1846]RE[B+2];B[cc]": 0,
    }
    with start_katago(katago, tiny_katago, tmp_path) as program:
        for record, points in records.items():
            game = Game.from_sgf(f"(;SZ[7]{record})")
            program._show(game)
            bonus = re.search(r"Handicap bonus score: (\d+)", program.send("showboard"))
            assert float(program.send("get_komi")) + int(bonus[1] if bonus else 0) == points
            assert game.terms.rules.scoring.upper() in program.send("kata-get-rules")


def test_our_own_engine_is_judged_as_it_judges_itself():
    command = shlex.join([*GOFORMER, "gtp", "patterns"])
    with load_player(f"gtp:{command}", seconds=0.3) as engine:
        for turn in "BW":
            seen = engine.judge(position(SPLIT, turn, komi=-20.5))
            assert seen.black_win_rate > 0.9 and seen.black_lead > 15
            assert seen.ownership[:, 3].mean() > 0.5 > seen.ownership[:, 6].mean()


def test_both_dialects_are_read():
    game = Game(size=2).play("A1")
    leela = "info move B2 visits 3 winrate 2500 prior 100 lcb 1 order 1 pv B2 pass "
    leela += "info move pass visits 9 winrate 7500 prior 9000 lcb 1 order 0 pv"
    result = read_analysis(leela, game, in_basis_points=True)
    assert [(c.variation, c.win_rate) for c in result.candidates] == [((4,), 0.75), ((1, 4), 0.25)]
    assert result.judgement(game.turn).black_win_rate == 0.375
    assert result.judgement(game.turn).ownership is None
    kata = "info move B2 visits 3 winrate 0.2 scoreLead -4 order 0 pv B2 A2 pvVisits 3 1 "
    kata += "rootInfo visits 4 scoreLead -5 ownership 1 0 -0.5 0 ownershipStdev 0 0 0 0"
    seen = read_analysis(kata, game, in_basis_points=False).judgement(game.turn)
    assert (seen.black_win_rate, seen.black_lead) == (pytest.approx(0.8), 5)
    assert seen.ownership.tolist() == [[-1, 0], [0.5, 0]]


@pytest.mark.parametrize("side", ["BLACK", "WHITE", "SIDETOMOVE"])
def test_katago_is_read_alike_whichever_side_it_reports_for(side, katago, tiny_katago, tmp_path):
    config = tmp_path / "gtp.cfg"
    config.write_text(f"{SETTINGS}reportAnalysisWinratesAs = {side}\n")
    command = shlex.join([katago, "gtp", "-model", str(tiny_katago), "-config", str(config)])
    with load_player(f"gtp:{command}", seconds=0.2) as program:
        for turn in "BW":
            # Black's stones cannot be captured and a pass ends the game, so any network sees it.
            game = position(".X.X. XXXXX X.X.X XXXXX .X.X.", turn, komi=0.5)
            game = replace(game, to_play=game.turn.opponent, rules="tromp-taylor").play("pass")
            passing = next(s for s in program.suggest(game) if s.move == "pass")
            assert game.turn.sign * passing.lead == pytest.approx(24.5, abs=1)
            assert passing.win_rate == pytest.approx(float(turn == "B"), abs=0.01)


def test_figures_for_the_other_side_are_turned_round():
    line = "info move B2 visits 3 winrate 0.8 scoreLead 4 lcb 0.9 order 0 pv B2 "
    line += "rootInfo visits 4 scoreLead 5 ownership 1 0 -0.5 0"
    game = Game(size=2).play("A1")
    seen = read_analysis(line, game, in_basis_points=False).judgement(game.turn)
    assert (seen.black_win_rate, seen.black_lead) == (pytest.approx(0.8), 5)
    assert seen.ownership.tolist() == [[1, 0], [-0.5, 0]]


def test_the_visits_of_mirrored_moves_count_once():
    line = "info move A1 visits 6 winrate 0.5 order 0 pv A1 "
    line += "info move B2 visits 6 winrate 0.5 isSymmetryOf A1 order 1 pv B2 "
    line += "info move pass visits 2 winrate 0.1 order 2 pv pass"
    result = read_analysis(line, Game(size=2), in_basis_points=False)
    assert result.visits == 8
    assert result.judgement(Color.BLACK).black_win_rate == pytest.approx(0.4)


def test_a_quoted_windows_path_loses_its_quotes_and_nothing_else():
    line = r""""C:\Program Files\katago.exe" gtp -model C:\O'Neil\#1.gz -config="a b.cfg" """
    assert split_command(line, is_windows=True) == [
        *(r"C:\Program Files\katago.exe", "gtp", "-model", r"C:\O'Neil\#1.gz", "-config=a b.cfg")
    ]
    assert split_command(r"a\ b 'c d' #e", is_windows=False) == ["a b", "c d", "#e"]
