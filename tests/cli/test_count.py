import json
import shutil

import pytest
from helpers import ROOT

REPORTS = ROOT / "tests/records/reports"


@pytest.mark.parametrize(
    ("name", "options", "result", "rules", "dead"),
    [
        ("japanese", (), "W+0.5", "japanese", ""),
        ("japanese", ("--rules", "Chinese", "--dead", ""), "B+2.5", "chinese", ""),
        ("seki", (), "B+18.5", "chinese", ""),
        ("seki", ("--dead", "b9"), "B+7.5", "chinese", "B9 A8 B8 C8"),
        ("nakade", (), "W+16.5", "chinese", "D9 C8 D8 A7 B7 C7"),
        ("nakade", ("--judge", "patterns"), "W+16.5", "chinese", "D9 C8 D8 A7 B7 C7"),
        ("nakade", ("--dead", "A7, D9"), "W+16.5", "chinese", "D9 C8 D8 A7 B7 C7"),
    ],
)
def test_it_counts(cli, name, options, result, rules, dead):
    status, output, errors = cli("count", REPORTS / f"{name}.sgf", *options, "--json")
    assert (status, errors) == (0, "")
    expected = {"result": result, "rules": rules, "dead": dead.split()}
    assert json.loads(output).items() >= expected.items()


def test_it_shows_its_count_and_warns_of_an_unfinished_game(cli):
    _, output, errors = cli("count", "--text", "1. Cc Gg", "--size", 9, "--dead", "")
    assert "W+7.5" in output and "79 points are nobody's" in errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--dead", "C9"), "C9 cannot be dead"),
        (("--dead", "T19"), "off the 9×9 board"),
        (("--rules", "gomoku"), "no rules named 'gomoku'"),
    ],
)
def test_bad_input_is_named(cli, options, cause):
    status, _, errors = cli("count", REPORTS / "seki.sgf", *options)
    assert status == 1 and cause in errors


def test_it_says_what_it_assumed_and_takes_other_terms(cli):
    assert "no komi" in cli("count", REPORTS / "no_komi.sgf")[1]
    counts = [
        json.loads(cli("count", REPORTS / "no_komi.sgf", *options, "--json")[1])
        for options in ((), ("--komi", 7.5))
    ]
    assert [(c["result"], c["assumed"]) for c in counts] == [("B+7", ["komi"]), ("W+0.5", [])]


def test_it_counts_every_game_of_a_folder(cli, tmp_path):
    for name in "no_komi.sgf", "tromp.sgf":
        shutil.copy(REPORTS / name, tmp_path)
    (tmp_path / "bad.sgf").write_text("(;B[aa];W[aa])")
    status, output, errors = cli("count", tmp_path, "--json")
    assert [game["result"] for game in json.loads(output)["games"]] == ["B+7", "W+34.5"]
    assert status == 1 and "bad.sgf" in errors
    assert "W+34.5" in cli("count", tmp_path)[1]
    assert "one game" in cli("count", tmp_path, "--dead", "")[2]
