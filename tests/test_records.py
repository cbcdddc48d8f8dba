import json
import re
from dataclasses import replace

import pytest
from helpers import DEMO_GAMES, MADE, games, position, with_moves
from hypothesis import given, settings
from hypothesis import strategies as st
from sgfmill import sgf, sgf_grammar, sgf_moves

from goformer import Game, GoformerError, RecordError, parse_games, read_games
from goformer.records import fields, limits
from goformer.records.sgf_writer import sgfmill_point

EXPECTED = json.loads((MADE / "expected.json").read_text(encoding="utf-8"))
GIB = """\\HS
\\[GAMEWHITENAME=구름 (3단)\\]
\\[GAMEBLACKNAME=river (2K)\\]
\\[GAMEDATE=2019- 3- 7-10-11-12\\]
\\[GAMEINFOMAIN=GBKIND:0,GRLT:1,ZIPSU:25,GONGJE:5\\]
\\HE
\\GS
INI 0 1 3 &4
STO 0 2 2 15 15
SKI 0 3
STO 0 4 2 0 1
\\GE
"""
NGF = "\n".join(
    [
        "Free game",
        "9",
        "cloud  3D*",
        "river  2K",
        "example",
        "0",
        "0",
        "6",
        "20190307 [10:11]",
        "5",
        "White wins by resign!",
        "3",
        "PMABBFFFF",
        "PMACWDBBD",
        "PMADBAAAA",
    ]
)


def read(record):
    (game,) = parse_games(record)
    return game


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


def test_moves_agree_with_sgfmill(demo_games):
    trees = sgf_grammar.parse_sgf_collection(DEMO_GAMES.read_bytes())
    for game, tree in zip(demo_games, trees, strict=True):
        theirs = sgf_moves.get_setup_and_moves(sgf.Sgf_game.from_coarse_game_tree(tree))[1]
        assert [(c.lower(), sgfmill_point(p, 19)) for c, p in game.moves] == theirs


names = st.text(st.sampled_from("aZ9 ][\\();:B+é棋바ソ"), max_size=12).map(
    lambda s: s.strip() or None
)


@settings(max_examples=150)
@given(games(max_moves=30), names, names, st.sampled_from([None, 0, 6.5, -20, 100]))
def test_sgf_and_json_read_back_the_same(game, black, white, komi):
    game = replace(game, black=black, white=white, komi=komi, black_rank="3k", date="2001-02")
    assert read(game.to_sgf().encode()) == game
    assert Game.from_dict(json.loads(json.dumps(game.to_dict()))) == game


def test_a_problem_keeps_its_stones_and_its_turn():
    problem = position("X.. .O. ...", turn="W")
    assert (read(problem.to_sgf()), read(problem.to_sgf()).turn) == (problem, "W")


@given(games())
def test_pgn_keeps_the_stones_and_the_winner(game):
    again = Game.from_pgn(game.to_pgn(), game.size)
    assert (again.board().stones == game.board().stones).all()
    assert again.winner == (game.winner if ">" in game.to_pgn() else None)


def test_pgn_notation():
    game = replace(Game().play("D16", "S1", "Q16", "pass"), result="B+R")
    assert game.to_pgn() == "1. >Dp Ra 2. >Pp X"
    handicap = Game(setup_black=(60, 72)).play("D4")
    assert handicap.to_pgn() == "1. Dp X 2. Pp X 3. X Dd"
    assert Game.from_pgn(handicap.to_pgn()) == handicap
    assert with_moves(Game(), ("B", 60), ("B", 72)).to_pgn() == "1. Dp X 2. Pp"
    assert [len(g.moves) for g in parse_games("1. Dp Ra\n2. Pp\n\n1. Aa")] == [3, 1]


@pytest.mark.parametrize(
    ("text", "size", "message"),
    [
        ("1. Dp Zz", 19, "move 2: 'Zz'"),
        ("1. D16", 19, "'D16'"),
        ("1. Dp Ra 3. Pp", 19, "out of step"),
        ("1. >Dp >Ra", 19, "both sides"),
        ("1. >>Dp", 19, "'>'"),
        ("1. Dp Dp", 19, "move 2 .*occupied"),
        ("1. Dp", 9, "off the 9×9"),
    ],
)
def test_bad_pgn_is_named(text, size, message):
    with pytest.raises(GoformerError, match=message):
        Game.from_pgn(text, size)


def test_gib():
    game = read(GIB.encode("cp949")).to_dict()
    assert set(game["setup"]["B"]) == {"D4", "D16", "Q16"}
    assert game["moves"] == [["W", "Q4"], ["B", "pass"], ["W", "A18"]]
    described = [
        game[key] for key in ("white", "white_rank", "black_rank", "result", "komi", "date")
    ]
    assert described == ["구름", "3d", "2k", "W+2.5", 0.5, "2019-03-07"]


def test_ngf():
    game = read(NGF).to_dict()
    assert game["moves"] == [["B", "E5"], ["W", "C9"], ["B", "pass"]]
    described = [game[key] for key in ("size", "white", "black_rank", "result", "komi", "date")]
    assert described == [9, "cloud", "2k", "W+R", 6.5, "2019-03-07"]


@pytest.mark.parametrize("declared", ["", "CA[{}]", "CA[UTF-8]", "CA[ISO-8859-1]", "CA[nonsense]"])
@pytest.mark.parametrize(
    ("codec", "black", "white"),
    [
        ("gbk", "古力", "柯洁"),
        ("gbk", "聂卫平", "马晓春"),
        ("big5", "周俊勳", "許皓鋐"),
        ("euc_kr", "이세돌", "박정환"),
        ("shift_jis", "井山裕太", "一力遼"),
        ("euc_jp", "藤沢里菜", "上野あさみ"),
        ("cp1252", "Jürgen Müller", "François"),
        ("cp1251", "Александр Петров", "Илья Смирнов"),
        ("utf-8", "古力", "Müller"),
        ("utf-16-be", "古力", "Müller"),
        ("utf-32", "古力", "Müller"),
    ],
)
def test_encodings_declared_undeclared_and_wrongly_declared(codec, black, white, declared):
    game = read(f"(;{declared.format(codec)}PB[{black}]PW[{white}];B[aa])".encode(codec))
    assert (game.black, game.white) == (black, white)


def test_joined_files_keep_their_own_encodings():
    people = {"EUC-KR": "이세돌", "GB2312": "古力", "UTF-8": "井山"}
    joined = b"".join(f"(;CA[{c}]PB[{name}];B[aa])".encode(c) for c, name in people.items())
    assert [game.black for game in parse_games(joined)] == list(people.values())
    assert read("(;CA[GB2312]PB[古力])".encode()).black == "古力"


@pytest.mark.parametrize(
    ("text", "result"),
    {
        "B+Resign": "B+R",
        "w+12,5": "W+12.5",
        "W+0.50": "W+0.5",
        "B+": "B+",
        "B+Forfeit": "B+F",
        "Black resigned": "W+R",
        "White loses on time": "B+T",
        "White resigns, Black wins": "B+R",
        "Jigo": "0",
        "白胜3又1/4子": "W+6.5",
        "黑胜3/4子": "B+1.5",
        "白方超时,黑胜": "B+T",
        "黑认输": "W+R",
        "257手完 黒６目半勝ち": "B+6.5",
        "白半目勝ち": "W+0.5",
        "持碁": "0",
        "흑 3집반승": "B+3.5",
        "백 시간패": "B+T",
        "Void": "Void",
        "Both lost": "Both lost",
        "?": None,
    }.items(),
)
def test_results(text, result):
    assert fields.read_result(text) == result


def test_fox_komi_ranks_and_handicap():
    game = read("(;AP[foxwq]KM[50]HA[2]BR[18级]WR[P9段];B[pd];W[];B[dp];W[qp])")
    assert (game.komi, game.handicap, len(game.moves)) == (0.5, 2, 1)
    assert (game.black_rank, game.white_rank) == ("18k", "9p")
    assert read("(;AP[foxwq]KM[325])").komi == 6.5
    assert read("(;KM[50])").komi == 50


def test_a_date_keeps_only_what_is_certain():
    assert [fields.read_date(t) for t in ("01/02/2024", "2018-06-12,13", "2012年3月")] == [
        *("2024", "2018-06-12", "2012-03")
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("(;HA[4];W[aa];B[bb])", "ambiguous"),
        ("(;C[hi] stray ;B[aa];W[bb])", "ambiguous"),
        ("(;C[fine [1d]) thanks];B[aa];W[bb])", "ambiguous"),
        ("(;KM[777];B[aa])", "ambiguous"),
        ("(;B[aa];AW[bb];W[cc])", "edited position"),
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


def test_long_and_deep_games_inside_the_limits_load():
    assert len(read("(;GM[1]" + "(;B[](;W[]" * 2000 + ")" * 4001).moves) == 4000


def test_a_bad_game_does_not_cost_the_rest_of_a_collection(tmp_path):
    (tmp_path / "all.sgf").write_text("(;SZ[9];B[aa];W[aa])(;SZ[9];B[aa]\n(;SZ[9];B[bb])")
    rejected = []
    (game,) = read_games(tmp_path / "all.sgf", on_error=rejected.append)
    assert [rejection.cause for rejection in rejected] == ["illegal move", "cut short"]
    assert game.source.endswith("all.sgf#3")


SAMPLES = [path.read_bytes() for path in sorted(MADE.glob("*.sgf")) if path.stat().st_size < 300]
SAMPLES += [GIB.encode(), NGF.encode(), b"1. >Dp Ra 2. >Pp X"]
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


@pytest.mark.parametrize(
    "unit", ["(", "(;", "[", "]", "(;C[", "(;GM[]]", "a", " ", "\n", "\\", "B"]
)
@pytest.mark.parametrize("start", ["", "(;C[x]"])
def test_repetitive_input_is_refused_without_a_hang(start, unit):
    with pytest.raises(RecordError):
        list(parse_games(start + unit * 300_000))
