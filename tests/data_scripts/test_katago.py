import json
import sys

import pytest
from helpers import (
    ROOT,
)

from goformer import (
    Game,
    GoformerError,
    load_player,
)
from goformer.data_scripts.katago import KataGo


def test_katago_is_asked_and_read_in_our_coordinates(tmp_path):
    program = tmp_path / "katago"
    program.write_text(f"#!{sys.executable}\n{(ROOT / 'tests/support/fake_katago.py').read_text()}")
    program.chmod(0o755)
    engine = KataGo(3, executable=program, network=program)
    seen = engine.analyze(Game(size=3, setup_black=(0,)).play("C1"))
    engine.close()
    assert seen.ownership.tolist() == [[1, 0, 0], [0, 0, 0], [0, 0, -1]]
    assert seen.policy.tolist() == [0, *[1 / 8] * 7, 0, 1 / 8]


def test_a_missing_engine_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KATAGO", str(tmp_path / "absent"))
    status, _, errors = cli("data", "selfplay", "-o", tmp_path / "d")
    assert status == 1 and "conda-forge" in errors
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("rules", "komi", "told"),
    [
        (None, 2.5, ("POSITIONAL", "AREA", "NONE", False)),
        ("aga", 1.5, ("SITUATIONAL", "AREA", "NONE", False)),
        ("japanese", 0.5, ("SIMPLE", "TERRITORY", "SEKI", False)),
        ("tromp-taylor", 0.5, ("POSITIONAL", "AREA", "NONE", True)),
    ],
)
def test_katago_is_told_the_rules_and_the_compensation(tmp_path, rules, komi, told):
    echo = tmp_path / "katago"
    echo.write_text(f"#!{sys.executable}\nimport json\nprint(json.dumps(dict(error=input())))")
    echo.chmod(0o755)
    engine = KataGo(5, executable=echo, network=echo)
    with pytest.raises(GoformerError) as refusal:
        engine.analyze(Game(size=5, setup_black=(6, 18), komi=0.5, rules=rules))
    engine.close()
    query = json.loads(str(refusal.value).partition(": ")[2])
    assert tuple(query["rules"][key] for key in ("ko", "scoring", "tax", "suicide")) == told
    assert (query["komi"], query["rules"]["whiteHandicapBonus"]) == (komi, "0")
    assert query["overrideSettings"]["wideRootNoise"] == 0


def test_the_program_shows_its_network_the_last_moves(katago):
    game = Game(size=9, komi=7, rules="tromp-taylor").play("E5", "C4", "D3", "C3", "C2")
    engine = KataGo(9, executable=katago)
    theirs = engine.analyze(game).policy
    engine.close()
    ours = load_player(engine.network).evaluate([game]).probabilities[0] * game.board().legal_mask()
    assert theirs == pytest.approx(ours / ours.sum(), abs=1e-3)
