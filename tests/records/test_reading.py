import json
import re

import pytest
from helpers import MADE
from hypothesis import given, settings
from hypothesis import strategies as st
from record_samples import GIB, NGF, REPORTS, UGF, read

from goformer import RecordError, parse_games
from goformer.records import GameTree, limits
from goformer.records.entries import read_entries

EXPECTED = json.loads((MADE / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_untidy_files_read_as_expected(cli, name):
    status, output, errors = cli("convert", MADE / name, "--to", "json")
    if "error" in EXPECTED[name]:
        assert (status, output, errors.count("\n")) == (1, "", 1)
        assert name in errors and EXPECTED[name]["error"] in errors
        return
    for line, expected in zip(output.splitlines(), EXPECTED[name], strict=True):
        found = json.loads(line)
        for game in found, expected:
            game["setup"] = {side: set(stones) for side, stones in game["setup"].items()}
        assert {key: found[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("(;HA[4];W[aa];B[bb])", "ambiguous"),
        ("(;C[hi] stray ;B[aa];W[bb])", "ambiguous"),
        ("(;C[fine [1d]) thanks];B[aa];W[bb])", "ambiguous"),
        ("(;KM[777];B[aa])", "ambiguous"),
        ("(;B[aa];AW[ab][ba];W[cc])", "illegal move"),
        ("(;SZ[19:13])", "board size"),
        ("(;SZ[21])", "board size"),
        ("(;SZ[9]AB[ss])", "off the board"),
        (GIB[:-5], "cut short"),
        (NGF[:-10], "cut short"),
        ("(;GM[1]" + ";B[];W[]" * limits.MAX_MOVES + ")", "over a limit"),
        ("(;GM[1]" + "(;N[]" * limits.MAX_NESTING, "over a limit"),
    ],
    ids=lambda value: value[:24],
)
def test_doubtful_records_are_refused_with_their_cause(record, cause):
    with pytest.raises(RecordError) as refusal:
        read(record)
    assert refusal.value.cause == cause


SAMPLES = [path.read_bytes() for path in sorted(MADE.glob("*.sgf")) if path.stat().st_size < 300]
SAMPLES += [path.read_bytes() for path in sorted(REPORTS.glob("*.sgf"))]
SAMPLES += [GIB.encode(), NGF.encode(), UGF.encode(), b"1. >Dp Ra 2. >Pp X"]


edits = st.tuples(
    st.floats(0, 1),
    st.integers(0, 6),
    st.binary(max_size=4)
    | st.sampled_from(re.findall(rb"\S+", b"( ) ; [ ] \\ AB[ SZ[ CA[ HA[9] 99 :")),
)


@settings(max_examples=1500)
@given(st.sampled_from(SAMPLES), st.lists(edits, min_size=1, max_size=4))
def test_mutated_bytes_give_a_legal_game_or_our_error(data, changes):
    for where, length, inserted in changes:
        start = int(where * len(data))
        data = data[:start] + inserted + data[start + length :]
    try:
        found = list(parse_games(data))
    except RecordError as error:
        assert "\n" not in str(error)
    else:
        assert found and all(len(game.board().moves) == len(game.moves) for game in found)
        trees = [GameTree.from_sgf(data)] if b"(" in data[:1] else []
        assert all(GameTree.from_sgf(tree.to_sgf()).game() == found[0] for tree in trees)


def test_a_game_whose_dead_stones_are_lifted_is_fit_for_a_dataset():
    record = "(;SZ[5];B[cc];W[aa];B[];W[]{})"
    lifted, edited = read_entries([("a", record.format(end)) for end in (";AE[aa]", ";AB[bb]")], 19)
    assert lifted == read(record.format("")) and edited.edits
