import io
import json
import os
import re
import shutil

import pytest
from helpers import GOFORMER, MADE, ROOT, position, required, run
from hypothesis import given
from hypothesis import strategies as st

from goformer import load_player
from goformer.gtp import serve_gtp
from goformer.gtp.clock import Clock


def talk(script, player="patterns,playouts=50,seed=0"):
    """The responses to commands that are separated by `;`."""
    output = io.StringIO()
    player = load_player(player) if isinstance(player, str) else player
    serve_gtp(player, [f"{line}\n" for line in script.split(";")], output)
    assert output.getvalue().endswith("\n\n")
    return [response.strip() for response in output.getvalue().split("\n\n")[:-1]]


def spy():
    """A player, and the arguments of each `choose`."""
    player, calls = load_player("random"), []
    player.choose = lambda game, **options: calls.append((game, options)) or "pass"
    return player, calls


@pytest.mark.parametrize(
    ("script", "last"),
    [
        ("12 protocol_version", "=12 2"),
        ("# comment;;\t 3\tna\x01me\r # who", "=3 goformer"),
        ("5 nonsense", "?5 unknown command"),
        ("5", "?5 unknown command"),
        ("known_command kgs-genmove_cleanup", "= true"),
        ("known_command nonsense", "= false"),
        ("boardsize 25", "? unacceptable size"),
        ("boardsize x", "? syntax error"),
        ("komi nan", "? syntax error"),
        ("play b", "? syntax error"),
        ("play red a1", "? syntax error"),
        ("play black a1;play WHITE A1", "? illegal move"),
        ("boardsize 5;play b f1", "? illegal move"),
        ("play b a1;undo;play w a1", "="),
        ("fixed_handicap 2;undo", "? cannot undo"),
        ("fixed_handicap 3", "= D4 Q16 D16"),
        ("fixed_handicap 10", "? invalid number of stones"),
        ("play b a1;place_free_handicap 2", "? board not empty"),
        ("set_free_handicap a1 a1", "? bad vertex list"),
        ("set_free_handicap a1 pass", "? bad vertex list"),
        ("set_free_handicap a1 b2;play w b2", "? illegal move"),
        (f"loadsgf {MADE / 'plain.sgf'} 3;play b q3", "="),
        (f"loadsgf {MADE / 'plain.sgf'} 3;play b d4", "? illegal move"),
        ("boardsize 5;reg_genmove b;undo", "? cannot undo"),
        ("final_status_list sleepy", "? syntax error"),
        ("kgs-time_settings hourglass 1", "? syntax error"),
        ("lz-analyze b 10 avoid", "? avoid is not supported"),
        ("name;quit;name", "="),
    ],
    ids=lambda value: value[-25:],
)
def test_responses_follow_the_specification(script, last):
    assert talk(script)[-1] == last


def test_the_required_commands_are_listed():
    required_by_gtp = "protocol_version name version known_command list_commands quit boardsize"
    required_by_gtp += " clear_board komi play genmove loadsgf reg_genmove"
    assert set(required_by_gtp.split()) <= set(talk("list_commands")[0].split())
    assert talk("loadsgf absent.sgf")[0].startswith("? cannot load file")
    assert len(set(talk("place_free_handicap 13")[0].split())) == 1 + 13
    assert talk("boardsize 9", "goformer-19") == ["? unacceptable size"]


def test_repeated_black_moves_are_a_handicap():
    player, calls = spy()
    talk("play b d4;play b q16;genmove w;undo;undo;genmove b", player)
    assert [(game.handicap, len(game.moves), game.turn) for game, _ in calls[-2:]] == [
        *((2, 0, "W"), (0, 1, "B"))
    ]


@pytest.mark.parametrize(
    ("diagram", "score", "dead", "seki"),
    [
        ("..XO... ..XO... XXXO.OO ..XOOO. .OXO... ..XO... ..XO...", "W+7.5", "B3", 0),
        (".XXX.OX OOOOOOX XXXXXXX .X.X.XX XXXXXXX OOOOOOO .O.O.O.", "B+4.5", "", 10),
    ],
)
def test_counting(tmp_path, diagram, score, dead, seki):
    (tmp_path / "g.sgf").write_text(position(diagram).to_sgf())
    lists = ";".join(f"final_status_list {status}" for status in ("dead", "seki", "alive"))
    _, *answers = (
        answer[1:].split() for answer in talk(f"loadsgf {tmp_path}/g.sgf;final_score;{lists}")
    )
    assert (answers[0], answers[1], len(answers[2])) == ([score], dead.split(), seki)
    assert sum(map(len, answers[1:])) == diagram.count("X") + diagram.count("O")


@pytest.mark.parametrize(
    ("settings", "low", "high"),
    [
        ("time_settings 0 1 0", None, None),
        ("time_settings 9 0 0;kgs-time_settings none", None, None),
        ("time_settings 0 10 1", 5, 10),
        ("time_settings 600 0 0", 1, 5),
        ("kgs-time_settings absolute 600;time_left b 3 0", 0, 0.1),
        ("kgs-time_settings byoyomi 0 10 5;time_left b 10 5", 5, 10),
        ("kgs-time_settings canadian 60 100 25;time_left b 4 4", 0.3, 1),
    ],
)
def test_the_time_for_a_move(settings, low, high):
    player, calls = spy()
    talk(f"{settings};genmove b", player)
    seconds = calls[-1][1]["seconds"]
    assert seconds is None if low is None else low < seconds < high


@given(st.sampled_from([0, 15, 600]), st.sampled_from([(0, 0), (1, 1), (30, 25), (300, 5)]))
def test_a_clock_that_is_used_to_the_full_never_runs_out(main, overtime):
    period, stones = overtime
    main = main or 15 * (not stones)
    clock, left, due = Clock(main, period, stones), main, 0
    for move in range(220):
        spent = clock.allowance(max(361 - 2 * move, 30)) + 0.02
        clock.spend(spent)
        left -= spent
        if left <= 0 and not due and stones:
            left, due = left + period, stones
        assert left > 0
        if due == 1:
            left, due = period, stones
        elif due:
            due -= 1


def test_any_line_ends_an_analysis():
    assert talk("1 lz-analyze 10;;2 name;lz-analyze")[:2] == ["=1", "=2 goformer"]


def test_sabakis_client_drives_it():
    modules = ROOT / "build/sabaki/node_modules"
    required(modules.exists() and shutil.which("node"), "@sabaki/gtp (see docs/development.md)")
    client = ROOT / "tests/support/sabaki_client.js"
    environment = os.environ | {"NODE_PATH": str(modules)}
    seen = json.loads(
        run("node", client, *GOFORMER, "gtp", "patterns,playouts=300", env=environment)
    )
    entry = r"info move (\w+) visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv \1\b[^i]*"
    assert all(re.fullmatch(f"(?:{entry})+", line) for line in seen["infos"])
    version, move, refusal = seen["answers"]
    assert (version["id"], version["content"]) == (7, "2")
    assert re.fullmatch(r"(?s)\s*info move .*\nplay [A-J]\d", move["content"])
    assert refusal["error"] and (seen["board"].count("X"), seen["board"].count("O")) == (3, 1)
