import pytest
from record_samples import read

from goformer import RecordError, parse_games, read_games
from goformer.records.entries import read_entries


def test_long_and_deep_games_inside_the_limits_load():
    assert len(read("(;GM[1]" + "(;B[](;W[]" * 2000 + ")" * 4001).moves) == 4000


def test_a_bad_game_does_not_cost_the_rest_of_a_collection(tmp_path):
    (tmp_path / "all.sgf").write_text("(;SZ[9];B[aa];W[aa])(;SZ[9];B[aa]\n(;SZ[9];B[bb])")
    rejected = []
    (game,) = read_games(tmp_path / "all.sgf", on_error=rejected.append)
    assert [rejection.cause for rejection in rejected] == ["illegal move", "cut short"]
    assert game.source.endswith("all.sgf#3")


@pytest.mark.parametrize(
    "unit", ["(", "(;", "[", "]", "(;C[", "(;GM[]]", "a", " ", "\n", "\\", "B"]
)
@pytest.mark.parametrize("start", ["", "(;C[x]"])
def test_repetitive_input_is_refused_without_a_hang(start, unit):
    with pytest.raises(RecordError):
        list(parse_games(start + unit * 300_000))


@pytest.mark.parametrize("opening", ["PW[A]", "EV[Cup]PW[A]", "GM[1]SZ[19]PW[A]"])
def test_a_variation_may_open_with_game_information(opening):
    game = read(f"(;SZ[19];B[pd](;{opening}W[dp])(;PW[B]W[cp]))")
    assert (game.white, len(game.moves)) == ("A", 2)


def test_a_long_run_of_cut_games_is_refused_game_by_game():
    *cut, last = read_entries([("all", "(;PB[A];B[aa]" * 20_000 + "(;PB[B];B[aa])")], 19)
    assert ([game.cause for game in cut], last.black) == (["cut short"] * 20_000, "B")


PROSE = "Some words that are no part of any game.\n" * 20
MOVES = "".join(f";B[{x}a];W[{x}e];B[{x}i]" for x in "abcdefg")


@pytest.mark.parametrize(
    "scrap", ['<input value="(;GM[1]SZ[19];B[pd])">', "print(Board[0])", "(;SZ[9];B[ee])", "f(X[1"]
)
def test_a_text_that_quotes_a_scrap_is_no_record(scrap):
    with pytest.raises(RecordError, match="this is not an SGF"):
        list(parse_games(f"{PROSE}{scrap}\n{PROSE}"))


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        (f"{PROSE}Why (;B[aa])?\n  (;GM[1]SZ[9];B[ee];W[cc])\n{PROSE}", 2),
        (f'{PROSE}var game = "(;SZ[9]{MOVES})"', 21),
        ("Mine: (;SZ[9];B[ee];W[cc])", 2),
    ],
    ids=["mail", "page", "chat"],
)
def test_a_record_among_other_words_is_read(text, moves):
    assert [len(game.moves) for game in parse_games(text)] == [moves]
