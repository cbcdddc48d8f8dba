import json
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import pytest
from fastapi.testclient import TestClient
from helpers import MADE, ROOT
from scripted_judge import FLAWED, WALLED, prize_judge

from goformer import Game, GameTree, review_game
from goformer.records import Node
from goformer.review.judge import Judge
from goformer.web import create_app, desk, jobs

REPORTS = ROOT / "tests/records/reports"


def post(url, path, **body):
    return httpx.post(f"{url}/api/{path}", json=body, timeout=120)


def send(url, path, body, missing=0):
    """A connection that has sent a request, but for `missing` bytes."""
    content = json.dumps(body).encode()
    head = f"POST /api/{path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\n"
    connection = socket.create_connection(("127.0.0.1", int(url.rstrip("/").rpartition(":")[2])))
    connection.sendall(f"{head}content-length: {len(content) + missing}\r\n\r\n".encode() + content)
    return connection


def test_the_first_releases_routes(url):
    game = FLAWED.to_dict()
    assert len(post(url, "suggest", game=game, player="patterns", playouts=300).json()) == 6
    counted = post(url, "count", game=WALLED.to_dict()).json()
    assert (counted["dead"], counted["area"], counted["result"]) == (
        ["B5"],
        {"B": 45, "W": 36},
        "B+2.5",
    )
    assert post(url, "sgf", game=game).json()["sgf"] == FLAWED.to_sgf()
    players = httpx.get(f"{url}/api/players").json()
    assert {each["name"]: each["size"] for each in players}["goformer-19"] == 19


@pytest.mark.parametrize(
    "record",
    [
        replace(FLAWED, black="Ansa" * 1000, komi=400).to_sgf(),
        (REPORTS / "suicide.sgf").read_text(),
        (REPORTS / "edit_middle.sgf").read_text(),
        (MADE / "handicap-as-moves.sgf").read_text(),
        (MADE / "handicap-in-second-node.sgf").read_text(),
        (MADE / "move-in-root.sgf").read_text(),
        "(;SZ[9];B[ee]TR[zz](;W[cc])(;W[ee];B[aa])(;W[zz]))",
    ],
    ids=range(7),
)
def test_what_is_opened_the_other_routes_accept(url, record):
    opened = httpx.post(f"{url}/api/open", content=record).json()
    assert post(url, "position", game=opened["game"]).json()["stones"] == opened["stones"]
    sgf, stones = opened["games"][0]["sgf"], [0] * len(opened["stones"])
    main = [node for node in post(url, "record/outline", sgf=sgf).json()["nodes"] if "main" in node]
    for point, sign in (change for node in main for change in node["changes"]):
        stones[point] = sign
    assert stones == opened["stones"]
    numbers = {node["position"] for node in main if "position" in node}
    assert numbers == set(range(len(opened["game"]["moves"]) + 1))
    assert post(url, "record/save", sgf=sgf).json()["text"]


def test_every_refusal_is_an_error_and_a_broken_upload_logs_none(url, caplog):
    send(url, "open", "(;B[aa]", missing=100).close()
    as_json = {"content-type": "application/json"}
    refusals = [
        httpx.get(f"{url}/nowhere"),
        httpx.get(f"{url}/api/play"),
        httpx.put(f"{url}/api/players"),
        httpx.post(f"{url}/api/play", content=b"\xff{", headers=as_json),
        httpx.post(f"{url}/api/open", content="(;C[" + '"' * 900_000 + "])"),
        post(url, "record/outline", sgf="(;SZ[9])", tried=[[5, "A1"]]),
    ]
    assert all(each.is_client_error and each.json().keys() == {"error"} for each in refusals)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


@pytest.mark.parametrize("path", ["reply", "suggest", "record/save"])
def test_abandoned_work_stops(url, judge, monkeypatch, path):
    started, stopped = threading.Event(), threading.Event()
    monkeypatch.setattr(judge, "pause", lambda: (started.set(), time.sleep(0.02)))
    monkeypatch.setattr(jobs.Abandoned, "__init__", lambda self: stopped.set())
    body = {"game": {"size": 9}, "player": "prizes", "playouts": 20_000}
    with send(url, path, body | {"sgf": FLAWED.to_sgf(), "depth": 10}):
        assert started.wait(60) and not stopped.is_set()
    assert stopped.wait(60)


def test_the_default_server_needs_no_torch_and_ctrl_c_ends_its_work():
    script = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
from goformer.web import serve
try:
    serve(port=0)
except KeyboardInterrupt:
    print("torch" in sys.modules)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as server:
        try:
            url = server.stdout.readline().split()[2].rstrip("/")
            assert post(url, "record/save", sgf="(;SZ[5];B[cc])").json()["text"]
            search = {"game": {}, "player": "patterns", "playouts": 20_000}
            with send(url, "suggest", search) as waiting:
                assert httpx.get(f"{url}/api/players").json()[0]["name"] == "darkforest-plus"
                server.send_signal(signal.SIGINT)
                assert b" 503 " in waiting.recv(1000)
            output, errors = server.communicate(timeout=60)
        finally:
            server.kill()
    assert output == "False\n" and "Traceback" not in errors


def test_games_at_once_do_not_disturb_each_other(url, demo_games):
    def ask(job):
        game, player, playouts = job
        return post(url, "reply", game=game.to_dict(), player=player, playouts=playouts).json()[
            "game"
        ]

    players = ("goformer-19", 0), ("patterns,seed=1", 100)
    jobs = [(game.upto(40 + n), *who) for n, game in enumerate(demo_games[:4]) for who in players]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert list(pool.map(ask, jobs)) == list(map(ask, jobs))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"player": "gtp:true"}, 400),
        ({"player": "./patterns"}, 400),
        ({"player": "patterns,playouts=100000000"}, 400),
        ({"playouts": 20_001}, 422),
        ({"game": {"size": 25}}, 422),
        ({"game": {"moves": [["B", "pass"]] * 2001}}, 422),
        ({"game": {"moves": [["B", "A1"], ["W", "A1"]]}}, 400),
        ({"game": {"size": 9}, "player": "goformer-19"}, 400),
        ({"level": 11}, 422),
        ({"game": {"rules": "gomoku"}}, 400),
        ({"padding": "x" * 2**20}, 413),
    ],
    ids=range(11),
)
def test_requests_are_bounded(url, body, status):
    response = post(url, "reply", **{"game": {}, "player": "patterns"} | body)
    assert response.status_code == status and response.json()["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "null"},
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_are_refused(url, headers):
    refused = httpx.post(f"{url}/api/new", json={}, headers=headers)
    assert refused.status_code == 403 and refused.json()["error"]
    assert httpx.post(f"{url}/api/new", json={}, headers={"origin": url}).status_code == 200


def test_a_new_game_states_its_terms_and_an_opened_one_keeps_those_assumed(url):
    new = post(url, "new", size=9, komi=6.5, date="2026-05-01").json()["game"]
    assert Game.from_sgf(post(url, "sgf", game=new).json()["sgf"]).terms.rules.name == "chinese"
    record = "(;SZ[9]DT[1846]RE[B+7];B[ee])"
    terms = post(url, "record/outline", sgf=record).json()["terms"]
    assert terms == {"rules": "japanese", "komi": 0, "handicap": 0, "assumed": ["rules", "komi"]}
    counted = post(url, "count", game=Game.from_sgf(record).to_dict(), dead=[]).json()
    assert (counted["rules"], counted["points"]["W"]) == ("japanese", 0)


def test_the_outline_follows_edits_without_replaying_the_game(url, monkeypatch):
    record = "(;SZ[5]AB[aa][bb];W[cc];AE[aa]AW[ab:ac];;B[dd]AE[cc];AB[ee]PL[B](;AW[dd])(;W[ba]))"
    expected = [node.game() for node in GameTree.from_sgf(record).nodes()]
    replays, whole = [], Node.game
    monkeypatch.setattr(Node, "game", lambda node: replays.append(node) or whole(node))
    nodes, boards = post(url, "record/outline", sgf=record).json()["nodes"], {None: [0] * 25}
    for number, (node, game) in enumerate(zip(nodes, expected, strict=True)):
        changes = dict(node["changes"])
        boards[number] = [changes.get(at, stone) for at, stone in enumerate(boards[node["parent"]])]
        assert (boards[number], node["turn"]) == (game.board().stones.ravel().tolist(), game.turn)
    assert all(not node.children for node in replays)


@pytest.mark.parametrize("room", [64, 4])
def test_a_clubs_reviews_all_finish(room, monkeypatch):
    monkeypatch.setattr(desk, "MOST_REVIEWS", room)
    games, judge, shared = (
        [FLAWED.under(komi=n) for n in range(30)],
        Judge(prize_judge(), effort=2),
        desk.Desk(),
    )
    for _ in range(500):  # each request has time for one step
        games = [game for game in games if not shared.review(game, None, "prizes", judge, 0)[1]]
        assert len(shared._reviews) <= room
    assert not games


def test_a_dead_stone_beside_neutral_points_survives_saving(url):
    game = replace(WALLED.upto(16).play("A9", "B5", "pass", "pass"), rules="japanese")
    body = {"game": game.to_dict(), "dead": ["B5"]}
    result, sgf = (
        post(url, to, **body).json()[key] for to, key in (("count", "result"), ("sgf", "sgf"))
    )
    ending = review_game(GameTree.from_sgf(sgf), judge=prize_judge()).positions[-1].ending
    assert (ending.dead, ending.result) == (("B5",), result) and result != game.count().result


@pytest.mark.parametrize("kind", ["network", "engine"])
def test_a_katago_network_or_an_outside_engine_is_the_judge(kind, tiny_katago, gnugo):
    app = create_app(judge=str(tiny_katago) if kind == "network" else gnugo)
    game = WALLED.upto(2).play("pass", "pass")
    with TestClient(app, base_url="http://127.0.0.1") as client:

        def ask(path, **body):
            return client.post(f"/api/{path}", json=body).raise_for_status().json()

        while not (found := ask("record/review", sgf=game.to_sgf()))["done"]:
            pass
        assert (
            found["positions"][-1]["ending"]["result"]
            == ask("count", game=game.to_dict())["result"]
        )
        assert (
            ask(
                "record/solve", sgf="(;SZ[9]AB[af:df][dg][eg:ei]AW[ag:cg][ch][dh][di]PL[W])", node=0
            )["move"]
            == "B1"
        )
