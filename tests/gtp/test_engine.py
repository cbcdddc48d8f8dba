import io
import json
import os
import re
import shutil
import threading

import pytest
from helpers import GOFORMER, MADE, ROOT, position, required, run
from scripted_judge import prize_judge

from goformer import GoformerError, load_player
from goformer.gtp import serve_gtp
from goformer.search.puct import PuctSearch

REPORTS = ROOT / "tests/records/reports"
SUICIDE = "play b a2;play w a3;play w b2;play w b1"
AGA = (
    '{"ko":"SITUATIONAL","scoring":"AREA","tax":"NONE","suicide":false,"hasButton":false,'
    '"whiteHandicapBonus":"N-1","friendlyPassOk":true}'
)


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
        ("kata-time_settings fischer 1", "? syntax error"),
        ("kata-list_time_settings", "= none absolute byoyomi canadian fischer fischer-capped"),
        ("play b a1;kgs-game_over;play w a1", "? illegal move"),
        ("kgs-game_over", "="),
        ("lz-analyze b 10 avoid", "? syntax error"),
        ("kata-analyze b 10 allow b z99 1", "? syntax error"),
        ("kgs-rules aga;boardsize 9;kata-get-rules", f"= {AGA}"),
        (f"kata-set-rules {AGA.replace(',', ', ')};kata-get-rules", f"= {AGA}"),
        ("kata-set-rules {", "? syntax error"),
        (f"kgs-rules chinese;{SUICIDE};play b a1", "? illegal move"),
        (f"{SUICIDE};play b a1;play w a2;undo;undo;play w a2", "? illegal move"),
        (f"{SUICIDE};play b a1;play w a2", "="),
        (f"kata-set-rules nz;{SUICIDE};play b a1", "="),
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
        *((2, 2, "W"), (0, 1, "B"))
    ]


@pytest.mark.parametrize("gui", ["Sabaki", "GoGui"])
def test_stones_that_are_sent_as_a_position_are_no_handicap(gui):
    *script, _ = (REPORTS / "stones.gtp").read_text().splitlines()
    if gui == "GoGui":
        script[3:4] = [f"play B {vertex}" for vertex in script[3].split()[1:]]
    player = load_player("random")
    player.dead_stones = lambda game: []
    assert talk(";".join([*script, "final_score"]), player)[-1] == "= W+7.5"


def test_the_lead_of_a_position_that_sabaki_sends_is_near_katagos():
    lead = re.search(r"scoreLead (\S+)", report("stones", "darkforest-plus")[-1].splitlines()[-2])
    assert float(lead[1]) == pytest.approx(-1.4, abs=4)


def test_after_a_suicide_under_no_rules_the_player_may_not_play_one():
    player, calls = spy()
    handicap = "boardsize 5;komi 0.5;set_free_handicap d4 e5;play w c3"
    talk(f"{handicap};{SUICIDE};play b a1;play w c1;genmove b", player)
    game = calls[-1][0]
    assert not game.terms.rules.suicide and not game.board().stones[3:, 0].any()
    assert game.count().white_points == 7 + 0.5 + 2  # five stones, two points, and the handicap


def test_a_records_assumed_terms_hold_for_that_game_alone(tmp_path):
    (tmp_path / "old.sgf").write_text("(;SZ[9]DT[1846]RE[B+2];B[ee])")
    player, calls = spy()
    talk(f"komi 7;loadsgf {tmp_path}/old.sgf;genmove w;clear_board;genmove b", player)
    assert [(game.terms.rules.name, game.terms.komi) for game, _ in calls[-2:]] == [
        *(("japanese", 0), ("chinese", 7))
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
        ("time_settings 60 0 0;time_left b 2 0", 0, 0.01),
        ("time_settings 60 0 0;time_left b 0 0", 0, 0.01),
        ("kata-time_settings byoyomi 0 2.5 3", 1, 2.5),
        ("kata-time_settings fischer 60 10", 8, 11),
        ("kata-time_settings fischer 60 10;time_left b 1.5 0", 0.2, 1),
        ("kata-time_settings fischer-capped 60 10 -1 -1", 8, 11),
        ("kata-time_settings fischer-capped 60 10 60 3", 2, 3),
    ],
)
def test_the_time_for_a_move(settings, low, high):
    player, calls = spy()
    talk(f"{settings};genmove b", player)
    seconds = calls[-1][1]["seconds"]
    assert seconds is None if low is None else low < seconds < high


def report(name, player="patterns,playouts=600,seed=1"):
    return talk((REPORTS / f"{name}.gtp").read_text().replace("\n", ";"), player)


def test_reported_faults(monkeypatch):
    monkeypatch.chdir(REPORTS)
    assert "= B+5.5" in report("handicap")
    assert "= W+0.5" in report("japanese")
    assert "= pass" in report("cleanup")
    moves = set(report("cleanup", "patterns,playouts=600,seed=1,cleanup=true"))
    assert moves & {"= B5", "= B7", "= A6", "= C6"}
    (board,) = (answer for answer in report("edit_last") if "A B C" in answer)
    assert (board.count("X"), board.count("O")) == (3, 2)


@pytest.mark.parametrize("ours", ["0.15.0", "1.0.0"])
def test_lizzie_accepts_any_version_of_ours(ours, monkeypatch):
    monkeypatch.setattr("goformer.gtp.commands.__version__", ours)
    _, version, _ = report("lizzie", "random")
    assert int(version.split()[1].split(".")[1]) >= 15 and ours in version


def test_it_takes_the_name_that_lizzie_looks_for():
    output = io.StringIO()
    serve_gtp(load_player("random"), ["1 name"], output, name="KataGo\n\n(goformer)")
    assert output.getvalue() == "=1 KataGo (goformer)\n\n"


def test_the_last_seconds_of_sudden_death_limit_the_search(monkeypatch):
    def run(search, game, visits, seconds, *more, **options):
        limits.append(seconds)
        return whole(search, game, 2)

    limits, whole = [], PuctSearch.run
    monkeypatch.setattr(PuctSearch, "run", run)
    report("clock", prize_judge().with_options(seconds=8))
    assert max(limits[-2:]) < 0.01


@pytest.mark.parametrize("player", ["random", "patterns,playouts=60,temperature=5,seed=1"])
def test_the_move_that_is_played_has_order_0(player):
    _, *answers = talk("boardsize 7" + ";kata-genmove_analyze 1000;lz-genmove_analyze" * 3, player)
    for answer in answers:
        *_, info, played = answer.splitlines()
        assert re.match(rf"info move {played.split()[1]} (?:(?!info).)* order 0 ", info)


@pytest.mark.parametrize("player", ["patterns,playouts=600,seed=1", "darkforest-plus"])
def test_reported_seki_and_killing_shape(player, monkeypatch):
    monkeypatch.chdir(REPORTS)
    _, dead, seki, score, _ = report("seki", player)
    assert (dead, len(seki.split()), score) == ("=", 1 + 4 + 5, "= B+18.5")
    _, dead, seki, score, _ = report("nakade", player)
    assert (sorted(dead.split()[1:]), seki) == (["A7", "B7", "C7", "C8", "D8", "D9"], "=")
    assert score == "= W+16.5"


def test_loadsgf_takes_spaces_and_rules_for_that_game_alone(tmp_path):
    shutil.copy(REPORTS / "japanese.sgf", tmp_path / "my game 2")
    shutil.copy(MADE / "plain.sgf", tmp_path / "my game")
    _, named, _, cleared = talk(
        f"loadsgf {tmp_path}/my game 2;kata-get-rules;clear_board;kata-get-rules"
    )
    assert "TERRITORY" in named and "AREA" in cleared
    assert talk(f"loadsgf {tmp_path}/my game 3;undo;undo;undo")[-2:] == ["=", "? cannot undo"]
    assert talk(f"loadsgf {tmp_path}")[0].endswith("holds no game record")


def test_it_introduces_itself_before_its_player_is_ready():
    class Screen(io.StringIO):
        def flush(self):
            if "genmove" in self.getvalue():
                introduced.set()

    def load():
        assert introduced.wait(60)
        return load_player("random")

    introduced, output = threading.Event(), Screen()
    serve_gtp(load, ["name", "list_commands", "7 genmove b"], output, rules="japanese")
    assert re.search(r"=7 [A-T]\d", output.getvalue())


def test_a_player_that_cannot_load_ends_the_engine():
    def silence():
        stopped.wait(60)
        yield "name"

    stopped, output = threading.Event(), io.StringIO()
    with pytest.raises(GoformerError, match="nobody is not"):
        serve_gtp(lambda: load_player("nobody"), silence(), output)
    stopped.set()
    assert not output.getvalue()


def analysis_line(command, player):
    class Screen(io.StringIO):
        def flush(self):
            if "info" in self.getvalue():
                shown.set()

    def commands():
        yield from ("boardsize 5", "play b c3", command)
        shown.wait(60)

    shown, output = threading.Event(), Screen()
    serve_gtp(load_player(player), commands(), output)
    return next(line for line in output.getvalue().splitlines() if "info" in line)


@pytest.mark.parametrize("name", ["lz-analyze", "kata-analyze"])
def test_analysis_keeps_to_the_moves_asked_for(name, tiny_katago):
    for player in tiny_katago, "patterns,playouts=10":
        moves = re.findall(r"move (\w+)", analysis_line(f"{name} 1 allow w a1,b2 1", player))
        assert moves and set(moves) <= {"A1", "B2"}
    line = analysis_line(f"{name} w 1 minmoves 40 avoid w a1,pass 1", tiny_katago)
    assert line.count("info") == 23 and "move A1" not in line
    assert analysis_line(f"{name} 1 minmoves 9 maxmoves 2", tiny_katago).count("info") == 2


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
