import json
import os
import re
import socket
import subprocess
import sys

import datasets
import load_from_hub
import pytest
from helpers import GOFORMER, MADE, run
from huggingface_hub import DatasetCard, HfApi, ModelCard
from loopback_hub import TOKEN, Refusal
from transformers import AutoFeatureExtractor, pipeline

import goformer
from goformer import Game, GoformerError, load_player
from goformer.models.goformer.recipe import GoFormerRecipe

QUICK = {"max_steps": 2, "max_eval_games": 2, "per_device_train_batch_size": 2}


@pytest.fixture
def token(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)


@pytest.fixture(scope="module")
def pushed(hub, dataset, tmp_path_factory):
    """Sends each kind to the Hub, by each of the three ways. Returns the local folders."""
    folder = tmp_path_factory.mktemp("pushed")
    goformer.register()
    goformer.push(dataset, "ann/games", token=TOKEN)
    for name, bundled in ("goformer", "goformer-19"), ("patterns", "patterns"):
        goformer.push(goformer.export_model(bundled, folder / name), f"ann/{name}", token=TOKEN)
    for name, part in {
        "ising": goformer.load_model("ising-9"),
        "gpt2": GoFormerRecipe(model_type="gpt2").new_model(19),
        "tokenizer": goformer.GoTokenizer(),
    }.items():
        part.save_pretrained(folder / name)
        part.push_to_hub(f"ann/{name}", token=TOKEN)
    goformer.train(
        "darkforest", "ann/games", folder / "darkforest", push_to_hub=True, hub_token=TOKEN, **QUICK
    )
    return folder


@pytest.mark.parametrize("mode", ["installed", "remote"])
def test_everything_comes_back_in_a_new_process_with_an_empty_cache(
    pushed, dataset, tmp_path, mode
):
    environment = os.environ | {"HF_HOME": str(tmp_path)}
    found = json.loads(
        run(sys.executable, load_from_hub.__file__, mode, env=environment, cwd=tmp_path)
    )
    expected = load_from_hub.outputs(lambda name: str(pushed / name))
    assert found.pop("ids") == [game.id for game in goformer.load_games(dataset, "test")]
    assert re.fullmatch(r"1\. >Dp Ra 2\. >[A-S][a-s]", found["text"])
    assert found.keys() >= expected.keys() - {"patterns"}
    for name, values in found.items():
        assert values == pytest.approx(expected[name], abs=1e-5)
    assert bool(list(tmp_path.glob("modules/**/modeling_*.py"))) == (mode == "remote")


def test_cards_are_valid_and_nothing_private_is_pushed(pushed, hub):
    files = hub.files("ann/darkforest")
    assert not [name for name in files if name.endswith((".bin", ".pt")) or "checkpoint" in name]
    assert TOKEN.encode() not in b"".join(files.values())
    card = ModelCard.load("ann/darkforest")
    card.validate()
    assert card.data.datasets == ["ann/games"] and "--max_steps 2" in card.text
    assert {result.metric_type for result in card.data.eval_results} >= {"top1", "nats_per_move"}
    assert "Games and ownership by patterns" in card.text
    assert 'load_player("ann/darkforest")' in card.text
    assert "goformer data selfplay" in DatasetCard.load("ann/games").text
    assert AutoFeatureExtractor.from_pretrained("ann/darkforest").planes == "tactical"
    assert goformer.evaluate("ann/darkforest", "ann/games", max_games=1)["moves"] > 0


def test_a_users_text_stays_text_in_a_card(tmp_path):
    credit = "<script>x</script> [a](b)\n---\n# ``` $(echo)"
    goformer.build_dataset(MADE / "plain.sgf", tmp_path / "d", credit=credit)
    card = DatasetCard.load(tmp_path / "d/README.md")
    assert card.data.get("goformer")["credits"] == [credit]
    prose, command, _ = card.text.split("````")
    assert "<script>" not in prose and "[a](b)" not in prose and f"'{credit}'" in command


def test_revisions_and_private_repositories(token, monkeypatch, cli):
    first = goformer.push("patterns", "ann/mine", private=True).rpartition("/")[2]
    assert cli("push", "ising-9", "ann/mine", "--revision", "other")[0] == 0
    assert load_player(f"ann/mine@{first},playouts=10").suggest(Game(size=5))
    assert goformer.load_model("ann/mine@other").config.model_type == "ising"
    with pytest.raises(GoformerError, match="no such revision"):
        load_player("ann/mine@third")
    goformer.push("patterns", "ann/secret", private=True)
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(GoformerError, match="hf auth login"):
        load_player("ann/secret")


def test_a_private_push_onto_a_public_repository_is_refused(token, hub, dataset, cli, tmp_path):
    HfApi().create_repo("ann/open")
    HfApi().create_repo("ann/open", repo_type="dataset")
    training = "train", "patterns", "--method", "uniform", "--output_dir", tmp_path / "open"
    for command in (
        ("push", "patterns", "ann/open", "--private"),
        ("push", dataset, "open", "--private"),
        (*training, "--push_to_hub", "--hub_private_repo", "true"),
    ):
        status, _, errors = cli(*command)
        assert (status, errors.count("\n")) == (1, 1) and "is public" in errors
    assert hub.files("ann/open") == hub.files("ann/open", "dataset") == {}
    assert not (tmp_path / "open").exists()
    for model in "patterns", "ising-9":  # the second finds it there, and private
        assert cli("push", model, "ann/closed", "--private")[0] == 0


@pytest.mark.parametrize("revision", [None, "draft"])
@pytest.mark.parametrize("source", ["patterns", "ising-9", "dataset"])
def test_a_pushed_cards_example_loads_from_the_hub(token, hub, dataset, source, revision):
    kind, name = "dataset" if source == "dataset" else "model", f"{source}-{revision}"
    local = (dataset / "README.md").read_text()
    goformer.push(dataset if source == "dataset" else source, name, revision=revision)
    card = hub.repositories[kind, f"ann/{name}"].at(revision)[1]["README.md"].decode()
    (example,) = re.findall(r"(?s)```python\n(.*?)```", card)
    assert f"ann/{name}" in example and f"\n# ann/{name}\n" in card
    exec(example, {})
    assert (dataset / "README.md").read_text() == local


@pytest.mark.parametrize(
    ("path", "status", "body", "message"),
    [
        ("/commit/", 400, {"error": "Bad\x1b\nbranch"}, "answered 400: Bad  branch"),
        ("/commit/", 413, {"error": "Payload too large"}, "answered 413: Payload too large"),
        ("/create", 500, {"error": "Database is down"}, "answered 500: Database is down"),
        ("/create", 403, {"error": "Storage quota"}, "403: Storage quota"),
        ("/validate", 400, {"errors": [{"message": "license is bad"}]}, "400: license is bad"),
        ("/validate", 502, b"<html>", "not the Hub's JSON"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the client's; only pytest shows it
def test_the_hubs_own_reason_is_shown(token, hub, cli, monkeypatch, path, status, body, message):
    monkeypatch.setitem(hub.refusals, path, Refusal(status, "Other", body))
    code, _, errors = cli("push", "patterns", f"ann/refused-{status}")
    assert (code, errors.count("\n")) == (1, 1) and message in errors


def test_a_gated_repository_is_not_called_missing(hub, dataset, cli):
    for source, kind in ("patterns", "model"), (dataset, "dataset"):
        goformer.push(source, "ann/gated", token=TOKEN)
        hub.repositories[kind, "ann/gated"].gated = True
    for command in ("suggest", "ann/gated", "--text", "X"), ("eval", "patterns", "ann/gated"):
        status, _, errors = cli(*command)
        assert (status, errors.count("\n")) == (1, 1) and "is gated" in errors


def test_streaming_from_the_hub(pushed, tmp_path):
    metrics = goformer.train("patterns", "ann/games", tmp_path / "m", streaming=True, **QUICK)
    assert metrics["games"] >= 1


def test_a_hub_dataset_of_pgn_text_is_converted(token, tmp_path):
    datasets.Dataset.from_dict({"pgn": ["1. >Dp Ra 2. >Pp", "1. Zz", None]}).to_parquet(
        tmp_path / "train.parquet"
    )
    HfApi().create_repo("ann/text", repo_type="dataset")
    HfApi().upload_folder(repo_id="ann/text", repo_type="dataset", folder_path=tmp_path)
    with pytest.raises(GoformerError, match="choose among pgn"):
        goformer.build_dataset("ann/text", tmp_path / "d")
    report = goformer.build_dataset("ann/text", tmp_path / "d", text_column="pgn")
    assert (report.kept, report.rejected) == (1, 2)


def test_a_smaller_dataset_replaces_a_larger_one_whole(token, hub, dataset, tmp_path):
    goformer.build_dataset(MADE / "plain.sgf", tmp_path / "d")
    for folder in dataset, tmp_path / "d":
        goformer.push(folder, "ann/shrinking")
    assert len(list(goformer.load_games("ann/shrinking"))) == 1


def test_offline_mode_uses_the_cache_and_a_missing_network_is_named(pushed):
    load_player("ann/patterns")
    with socket.socket() as silent:  # bound but not listening, so it refuses
        silent.bind(("127.0.0.1", 0))
        environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        del environment["HF_HUB_DISABLE_PROGRESS_BARS"]

        def suggest(model, **settings):
            command = [*GOFORMER, "suggest", model, "--text", "1. Dp"]
            return subprocess.run(
                command, env=environment | settings, capture_output=True, text=True
            )

        assert suggest("ann/patterns", HF_HUB_OFFLINE="1").returncode == 0
        assert re.fullmatch(
            "error: ann/x: .*HF_HUB_OFFLINE.*\n", suggest("ann/x", HF_HUB_OFFLINE="1").stderr
        )
        assert re.fullmatch("error: ann/x: cannot reach the Hub.*\n", suggest("ann/x").stderr)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("push patterns ann/new", "needs a Hub token"),
        ("train patterns --method uniform --output_dir OUT --push_to_hub", "needs a Hub token"),
        (
            "train patterns --method uniform --output_dir OUT --push_to_hub --hub_token bad",
            "token with access",
        ),
        ("suggest ann/absent --text X", "no such folder or Hub repository"),
        ("eval patterns ann/absent", "no such folder or Hub repository"),
        ("suggest ann/ising --text X", "kind ising"),
        ("territory --text X --model ann/goformer", "kind goformer"),
    ],
)
def test_hub_faults_get_one_line(pushed, cli, tmp_path, command, message):
    status, output, errors = cli(*command.replace("OUT", str(tmp_path / "out")).split())
    assert (status, output, errors.count("\n")) == (1, "", 1) and message in errors


def test_our_pipelines_take_sgf_and_pgn(pushed):
    game = Game().play("D16", "S1")
    best = load_player("darkforest-plus").suggest(game)[0].move
    moves = pipeline("go-move")(["1. >Dp Ra 2. >", game.to_sgf()], top_k=3)
    assert [[len(ranked), ranked[0]["move"]] for ranked in moves] == [[3, best]] * 2
    for model in "ann/darkforest", "ann/patterns":
        assert len(pipeline("go-move", model)("1. Cc", size=5)) == 5
    seen = pipeline("go-territory", "ann/ising")("(;SZ[9];B[ee];W[aa];B[cc])", move=1)
    assert seen["ownership"][4][4] > 0.5 and seen["stones"][0][0] == 0


def test_a_folder_from_save_to_disk_is_not_pushed_empty(dataset, tmp_path):
    goformer.data.load_splits(dataset).save_to_disk(tmp_path / "saved")
    with pytest.raises(goformer.GoformerError, match="from save_to_disk"):
        goformer.push(tmp_path / "saved", "ann/saved")
