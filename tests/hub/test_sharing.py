import json
import os
import re
import shutil
import socket
import subprocess
import sys

import datasets
import load_from_hub
import pytest
from helpers import GOFORMER, MADE, run
from huggingface_hub import DatasetCard, HfApi, ModelCard
from katago_files import write_network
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
    examples = re.findall(r"(?s)```python\n(.*?)```", card)
    assert all(f"ann/{name}" in each for each in examples) and f"\n# ann/{name}\n" in card
    exec(examples[-1], {})  # a model's first is for those without the package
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


def test_a_smaller_dataset_replaces_a_larger_one_in_one_commit(token, hub, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "symlink")
    goformer.build_dataset(MADE / "plain.sgf", tmp_path / "small")
    large = shutil.copytree(tmp_path / "small", tmp_path / "large")
    (shard,) = large.glob("data/*")
    for number in range(1, 300):  # more than `upload_folder` sends at once
        shutil.copyfile(shard, shard.with_name(f"train-{number:05}.parquet"))
    for folder in large, tmp_path / "small":
        goformer.push(folder, "ann/shrinking")
    commits = hub.repositories["dataset", "ann/shrinking"].commits
    assert [len(files) for files in commits.values()] == [0, 301, 2]


def test_nothing_that_is_pushed_holds_a_local_path(token, hub, tmp_path):
    home = tmp_path / "jo smith"
    model = str(goformer.export_model("patterns", home / "model"))
    goformer.self_play(home / "played", games=3, size=5, engine=f"{model},temperature=1")
    goformer.build_dataset(home / "played", home / "built", credit="Played 1/2/2020")
    goformer.add_ownership(home / "built", home / "owned", size=5, engine=model)
    goformer.label_dataset(home / "owned", home / "labelled", teacher=model, positions=1, workers=1)
    goformer.train("patterns", home / "labelled", home / "trained", init_from=model, **QUICK)
    network = write_network(home / "net.bin.gz")
    for name in "played", "built", "owned", "labelled", "trained", network.name:
        goformer.push(home / name, f"ann/jo-{name}")
    sent = [repo.at()[1] for (_, name), repo in hub.repositories.items() if "/jo-" in name]
    assert len(sent) == 6 and not [n for files in sent for n in files if b"smith" in files[n]]
    assert {game.black for game in goformer.load_games(home / "played")} == {"model,temperature=1"}
    assert "--credit 'Played 1/2/2020'" in (home / "built/README.md").read_text()


@pytest.mark.parametrize(("name", "licence"), [("g170-b2", "cc0-1.0"), ("kata1-b2", "other")])
def test_an_exported_katago_network_has_its_credit_and_licence(tmp_path, name, licence):
    file = write_network(tmp_path / "net.bin")
    file.write_bytes(name.encode() + b"\n" + file.read_bytes().split(None, 1)[1])
    card = ModelCard.load(goformer.export_model(file, tmp_path / "out") / "README.md")
    (credit,) = card.data.get("goformer")["credits"]
    assert card.data.license == licence and name in credit and "David J. Wu" in credit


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
