from dataclasses import replace

import pytest
from helpers import ROOT, with_moves

from goformer import Game, read_games
from goformer.data.schema import from_row, to_row

OPENING = ";B[pd];W[dp];B[pq];W[dd]"
WALLS = "".join(f";B[d{row}];W[e{row}]" for row in "abcdefg")  # 7×7: 28 points to 21
APART = "".join(f";B[c{row}];W[e{row}]" for row in "abcdefg")  # with a neutral column between
FOX = "AP[GNU Go:3.8]AP[foxwq]"


def record(header, moves=OPENING):
    return Game.from_sgf(f"(;{header}{moves})")


@pytest.mark.parametrize(
    ("header", "rules", "komi", "assumed"),
    [
        ("", "chinese", 7.5, "rules komi"),
        ("RU[Japanese]KM[0]", "japanese", 0, ""),
        ("RU[Japanese]", "japanese", 6.5, "komi"),
        ("RU[NZ]", "new-zealand", 7, "komi"),
        ("RU[AGA]RE[B+7]", "aga", 0, "komi"),
        ("RU[Chinese]HA[1]", "chinese", 0.5, "komi"),
        ("KM[6.5]", "japanese", 6.5, "rules"),
        ("KM[7.5]PC[Tokyo]", "chinese", 7.5, "rules"),
        ("KM[8]", "ing", 8, "rules"),
        ("KM[5.5]DT[1995]", "japanese", 5.5, "rules"),
        ("KM[5.5]DT[1995]PC[Beijing]", "chinese", 5.5, "rules"),
        ("KM[0.5]PC[The KGS Go Server]", "japanese", 0.5, "rules"),
        ("DT[1846-09-11]RE[B+2]", "japanese", 0, "rules komi"),
        ("DT[1846]RE[W+R]", "japanese", 0, "rules komi"),
        ("DT[1960]RE[W+1.5]", "japanese", 4.5, "rules komi"),
        ("DT[1985]RE[W+R]", "japanese", 5.5, "rules komi"),
        ("DT[2015]RE[W+R]", "japanese", 6.5, "rules komi"),
        ("DT[2015]PC[Shanghai]", "chinese", 7.5, "rules komi"),
        (f"KM[0]HA[0]RU[Japanese]{FOX}", "japanese", 6.5, "komi"),
        (f"KM[0]HA[0]RU[Chinese]{FOX}", "chinese", 7.5, "komi"),
        (f"KM[0]HA[1]RU[Japanese]{FOX}", "japanese", 0, ""),
    ],
)
def test_a_silent_record_gets_its_likeliest_terms_wherever_it_goes(header, rules, komi, assumed):
    game = record(header)
    assert (game.terms.rules.name, game.terms.komi) == (rules, komi)
    assert game.terms.assumed == tuple(assumed.split())
    for same in game.upto(2), game.play("K10").transformed(3), Game.from_dict(game.to_dict()):
        assert same.terms == game.terms
    for written in Game.from_sgf(game.upto(2).to_sgf()), from_row(to_row(game)):
        assert written.terms[:3] == game.terms[:3]


@pytest.mark.parametrize(
    ("header", "moves", "rules"),
    [
        ("KM[0.5]RE[B+7.5]DT[2015]", f"{WALLS};B[];W[gd];B[];W[]", "japanese"),
        ("KM[0.5]RE[B+6.5]DT[2015]", f"{WALLS};B[];W[gd];B[];W[]", "chinese"),
        ("KM[0.5]", f"{APART};B[ad];W[gd];B[ae];W[ge];B[];W[]", "japanese"),
        ("KM[0.5]", f"{WALLS};B[ad];W[gd];B[ae];W[ge];B[];W[]", "chinese"),
    ],
)
def test_the_ending_shows_how_a_game_was_counted(header, moves, rules):
    game = record(f"SZ[7]{header}", moves.replace(";B[];W[gd]", ";B[ad];W[gd];B[];W[ge]"))
    assert game.scoring_rules.name == rules
    assert game.margin in (None, game.count().black_lead)


def test_a_dataset_keeps_what_the_record_said():
    row = to_row(record("DT[1846]RE[B+2]"))
    assert (row["rules"], row["komi"]) == (None, None)


def test_a_game_made_in_code_has_the_default_terms():
    assert Game(komi=6.5, date="1846").terms[:2] == (Game().scoring_rules, 6.5)


def test_given_terms_override():
    game = next(read_games(ROOT / "tests/records/reports/no_komi.sgf"))
    assert (game.count().result, game.terms.assumptions()) == ("B+7", "no komi")
    assert game.under(komi=7.5).count().result == "W+0.5"
    assert game.under("japanese", 1).terms.assumed == ()


@pytest.mark.parametrize(
    ("setup", "colors", "to_play", "handicap"),
    [
        (3, "", None, 3),
        (3, "WBW", None, 3),
        (0, "BBB", None, 3),
        (0, "BBBWB", None, 3),
        (0, "BWBB", None, 0),
        (3, "WWW", None, 0),  # as Sabaki sends a position
        (3, "W", "W", 0),
        (0, "BBBWWW", None, 0),  # as GoGui does
        (0, "BBB", "B", 0),
        (3, "B", None, 0),
    ],
)
def test_stones_sent_as_a_position_are_no_handicap(setup, colors, to_play, handicap):
    start = Game(size=9, komi=0, setup_black=tuple(range(60, 60 + setup)))
    game = replace(with_moves(start, *zip(colors, range(9), strict=False)), to_play=to_play)
    assert game.handicap == Game.from_sgf(game.to_sgf()).handicap == handicap
    assert game.count().white_points == (game.count().ownership == -1).sum() + handicap
