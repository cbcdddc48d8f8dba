import json
import sys
from pathlib import Path

import pytest
from helpers import random_game, run
from katago_files import write_network
from transformers import pipeline

import goformer
from goformer.hub.portable import addressed
from goformer.rules import to_index

SCRIPT = Path(__file__).parents[1] / "support/run_alone.py"
SIZES = {"darkforest-plus": 9, "darkforest-19": 9, "katago": 9, "patterns": 9, "goformer-plus": 19}
SIZES |= {"ising-9": 9, "ising-stages": 9}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    katago = write_network(folder / "net.bin.gz", 17, human=True)
    for name in SIZES:
        goformer.export_model(katago if name == "katago" else name, folder / name)
    return folder


@pytest.mark.parametrize(
    "names",  # each folder that plays compiles its own copy of the rules
    [
        ["darkforest-plus", "goformer-plus", "ising-9", "ising-stages"],
        pytest.param(["darkforest-19", "katago", "patterns"], marks=pytest.mark.slow),
    ],
    ids=["defaults", "others"],
)
def test_each_cards_first_example_runs_without_the_package(exported, names):
    games = {name: [random_game(SIZES[name], 60, seed) for seed in (1, 2)] for name in names}
    records = {name: [game.to_sgf() for game in some] for name, some in games.items()}
    (exported / "records.json").write_text(json.dumps(records))
    answers = json.loads(run(sys.executable, SCRIPT, *names, cwd=exported))
    for name in names:
        answer = answers[name]
        assert ("extractor" in answer) == name.startswith(("darkforest", "katago"))
        assert answer["printed"].count("\n") == (1 if "ising" in name else 3)
        assert (exported / name / "preview.png").read_bytes().startswith(b"\x89PNG")
        for game, found in zip(games[name], answer["found"], strict=True):
            if "ising" in name:
                assert found["score"] == pytest.approx(goformer.predict_territory(game, name).score)
                continue
            player = goformer.load_player(exported / name)
            chances = {each.move: each.probability for each in player.suggest(game)}
            assert [each["probability"] for each in found] == pytest.approx(
                [*chances.values()][:5], abs=1e-4
            )
            assert all(abs(chances[e["move"]] - e["probability"]) < 1e-4 for e in found)
            if player.network_evaluator():
                lead = player.judge(game).black_lead
                assert found[0]["black_lead"] == pytest.approx(lead, abs=0.01)
    if darkforest := answers.get("darkforest-19"):
        assert darkforest["best"] == to_index(darkforest["found"][0][0]["move"], 9)


def test_beside_the_package_no_code_of_a_repository_is_run(exported, tmp_path):
    copy = goformer.export_model(exported / "darkforest-plus", tmp_path / "copy")
    card = (copy / "README.md").read_text()
    assert card.count("## Try it") == 1 and 'model="copy",' in card
    for file in copy.glob("*.py"):
        file.write_text("raise SystemExit")
    goformer.register()
    assert pipeline("go-move", str(copy))(["Q16"]) == pipeline("go-move")(["Q16"])
    goformer.load_model(copy).save_pretrained(tmp_path / "again")
    assert "custom_pipelines" not in (tmp_path / "again/config.json").read_text()


def test_a_pushed_card_names_its_repository_and_revision(exported):
    card = addressed((exported / "patterns/README.md").read_text(), "ann/shapes", "v2")
    assert '    model="ann/shapes", revision="v2",\n' in card
    assert '    model="bo/shapes",\n' in addressed(card, "bo/shapes")
