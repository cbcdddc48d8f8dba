from dataclasses import replace

import pytest
from helpers import position
from record_samples import REPORTS

from goformer import Game, GoformerError, read_games
from goformer.rules import Rules


@pytest.mark.parametrize(
    ("spellings", "facts"),
    [
        ("Chinese|chinese-ogs|CN|中国规则", ("chinese", "area", "positional", False, 4)),
        ("Japanese|JPN| japanese rules|日本", ("japanese", "territory", "simple", False, 0)),
        ("Korean|한국룰", ("korean", "territory", "simple", False, 0)),
        ("AGA|aga (area)|French", ("aga", "area", "situational", False, 3)),
        ("NZ|new_zealand|New Zealand", ("new-zealand", "area", "situational", True, 0)),
        (
            "GOE|Ing|Ing Goe|koPOSITIONALscoreAREAtaxNONEsui1fpok1",
            ("ing", "area", "positional", True, 0),
        ),
        (
            'koSIMPLEscoreTERRITORYtaxSEKIsui0|{"ko":"SIMPLE","scoring":"TERRITORY","suicide":false}',
            ("japanese", "territory", "simple", False, 0),
        ),
        ("koSITUATIONALscoreAREAtaxNONEsui0whbN-1fpok1", ("aga", "area", "situational", False, 3)),
        (
            "koSIMPLEscoreTERRITORYtaxNONEsui1",
            ("koSIMPLEscoreTERRITORYtaxNONEsui1button0whb0fpok0", "territory", "simple", True, 0),
        ),
        (
            "Tromp-Taylor|TrompTaylor|koPOSITIONALscoreAREAtaxNONEsui1",
            ("tromp-taylor", "area", "positional", True, 0),
        ),
    ],
)
def test_each_rule_set_has_its_spellings_and_reads_back(spellings, facts):
    (rules,) = {Rules.named(text) for text in spellings.split("|")}
    assert (rules.name, rules.scoring, rules.ko, rules.suicide, rules.compensation(4)) == facts
    assert rules.compensation(0) == rules.compensation(1) == 0
    game = Game(rules=rules)
    assert Game.from_sgf(game.to_sgf()) == Game.from_dict(game.to_dict()) == game


def test_an_unknown_name_is_an_error_except_in_a_record():
    with pytest.raises(GoformerError, match=r"'Uchikomi'.*chinese, japanese, .*tromp-taylor"):
        Rules.named("Uchikomi")
    assert Game.from_sgf("(;RU[Old Chinese])").rules is None


@pytest.mark.parametrize(
    ("rules", "result"), [(None, "B+5.5"), ("chinese", "B+5.5"), ("aga", "B+6.5"), ("nz", "B+8.5")]
)
def test_white_is_compensated_for_a_handicap(rules, result):
    start = Game.from_dict({"size": 9, "setup": {"B": ["C3", "C7", "D5"]}, "rules": rules})
    game = start.play(*(f"{column}{row}" for row in range(1, 10) for column in "FE"))
    assert (game.count().black_points, game.count().result) == (45, result)


def test_japanese_rules_can_name_another_winner():
    (game,) = read_games(REPORTS / "japanese.sgf")
    count = game.count()
    assert (count.black_points, count.white_points, count.result) == (33, 33.5, "W+0.5")
    assert replace(game, rules=None).count().result == "B+2.5"


def test_captured_and_dead_stones_are_prisoners():
    game = replace(position("OXO.. .XO.. .XO.. .XO.. OXO.."), rules=Rules.named("korean"))
    count = game.play("A4").count(dead=["A1"])
    assert (count.black_points, count.white_points) == (4 + 2, 10.5)
    assert count.ownership.tolist() == [[1, 1, -1, -1, -1]] * 5


def test_a_record_may_hold_a_suicide_only_where_its_rules_allow_it():
    record = (REPORTS / "suicide.sgf").read_text()
    game = Game.from_sgf(record)
    assert (len(game.moves), game.board().captures) == (8, {"B": 0, "W": 2})
    assert not game.board().stones[:2, 0].any()
    for name in "GOE", "koSIMPLEscoreAREAtaxNONEsui1", '{"suicide":true}':
        assert Game.from_sgf(record.replace("NZ", name)).moves == game.moves
    with pytest.raises(GoformerError, match=r"move 7 .*suicide"):
        Game.from_sgf(record.replace("NZ", "Japanese"))


@pytest.mark.parametrize(
    ("rules", "points"),
    [
        ("koSIMPLEscoreAREAtaxNONEsui0", (28, 21)),
        ("koSIMPLEscoreAREAtaxALLsui0", (26, 19)),
        ("stone-scoring", (26, 19)),
        ("ancient-territory", (19, 12)),
        ("aga-button", (28, 21.5)),
    ],
)
def test_katagos_tax_and_button_are_counted(rules, points):
    game = position("...XO.." * 7, "W", komi=0).under(rules).play("pass", "pass")
    assert (game.count().black_points, game.count().white_points) == points
