import pytest
from record_samples import UGF, read

from goformer import GameTree, RecordError, parse_games


def test_ugf():
    game = read(UGF).to_dict()
    assert game["moves"] == [["B", "R16"], ["W", "D4"], ["B", "Q3"]]
    keys = "size", "komi", "result", "black", "black_rank", "white", "white_rank", "date"
    assert [game[key] for key in keys] == [
        19,
        6.5,
        "B+2.5",
        "ansa",
        "3k",
        "birk",
        "2k",
        "2024-03-05",
    ]


def test_rows_count_from_the_top_where_the_header_says_so():
    game = read(UGF.replace("Lang=JP", "CoordinateType=JPN\nRule=JPN"))
    assert (game.to_dict()["moves"][0], game.rules.name) == (["B", "R4"], "japanese")


@pytest.mark.parametrize("numbers", [(0, 0), (1, 2)])
def test_handicap_stones_passes_and_later_sections(numbers):
    header = UGF[: UGF.index("QP")].replace("0,6.5", "2,-5.50")
    data = "DD,B1,{},0\nPP,B1,{},0\nCQ,W1,3,0\nYA,B1,4,0\n".format(*numbers)
    game = read(f"# saved\n{header}{data}[Figure]\n.Text,1\n(;B[aa])\n").to_dict()
    assert (game["setup"]["B"], game["komi"]) == (["Q16", "D4"], -5.5)
    assert game["moves"] == [["W", "C17"], ["B", "pass"]]


@pytest.mark.parametrize(
    ("winner", "result"),
    {"W,C": "W+R", "B,T": "B+T", "W,F2": "W+F", "W,7.50": "W+7.5", "D,0": "0", "P,": None}.items(),
)
def test_results(winner, result):
    assert read(UGF.replace("B,2.5", winner)).result == result


def test_a_tree_keeps_figures_and_comments():
    figure = ".Text,2\nA [calm] reply\n.EndText\n.Fig,3\nCC,B1,3,0\n.EndFig"
    tree = GameTree.from_sgf(f"{UGF}[Remote]\nPort=1\n[Figure]\n{figure}\n[Comment]\n")
    assert GameTree.from_sgf(tree.to_sgf()).root.comment == f"UGF [Figure], as written:\n{figure}"
    assert tree.game() == read(UGF) and not GameTree.from_sgf(UGF).root.comment


def test_joined_files_are_separate_games():
    assert list(parse_games(UGF + UGF)) == [read(UGF)] * 2


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (UGF[:60], "cut short"),
        (UGF[:-7], "move 3 .*not a UGF move"),
        (UGF.replace("Size=19", "Size=13"), "move 1 .*off the 13×13"),
    ],
    ids=["no data", "half a line", "off the board"],
)
def test_bad_records_are_named(record, message):
    with pytest.raises(RecordError, match=message):
        read(record)
