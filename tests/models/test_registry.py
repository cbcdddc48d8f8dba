import json
import shutil
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from typing import ClassVar, Literal

import numpy as np
import pytest
import torch
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import ModelOutput

import goformer
from goformer import Game, GoformerError, ModelKind, Policy, load_model, load_player, register_kind
from goformer.data.schema import as_game
from goformer.models import get_kind, registry
from goformer.models.recipe import Recipe


class ToyConfig(PreTrainedConfig):
    model_type = "toy-go_1"
    board_size: int = 5


class ToyModel(PreTrainedModel):
    """One logit for each move, whatever the position."""

    config_class = ToyConfig

    def __init__(self, config):
        super().__init__(config)
        self.logits = torch.nn.Parameter(torch.zeros(config.board_size**2 + 1))
        self.post_init()

    def forward(self, labels):
        return ModelOutput(loss=-self.logits.log_softmax(0)[labels].mean())


class ToyPolicy(Policy):
    def __init__(self, model, **options):
        self.board_size, self.options = model.config.board_size, options
        self.chances = model.logits.detach().double().softmax(0).numpy()

    def probabilities(self, games):
        return np.tile(self.chances, (len(games), 1))


@dataclass(kw_only=True)
class ToyRecipe(Recipe):
    kind = "toy-go_1"

    def new_model(self, board_size):
        return ToyModel(ToyConfig(board_size=board_size))

    def collator(self, model, augment):
        return lambda rows: {"labels": torch.tensor([as_game(r).moves[-1].point for r in rows])}


class ToyKind(ModelKind):
    name = "toy-go_1"
    summary = "A toy."
    player_options: ClassVar = {"depth": int, "shy": bool, "precision": Literal["int8", "full"]}
    file_suffixes = (".toy.txt",)

    def model_class(self):
        return ToyModel

    def policy(self, model, **options):
        return ToyPolicy(model, **options)

    def recipe(self):
        return ToyRecipe

    def read_file(self, file):
        model = ToyModel(ToyConfig())
        model.logits.data[int(file.read_text())] = 5
        return model

    def write_onnx(self, path, output):
        output.write_text(path.name)


KIND = ToyKind()


@pytest.fixture(autouse=True)
def toy():
    register_kind(KIND)
    yield
    registry._kinds.cache_clear()


@pytest.fixture
def toy_file(tmp_path):
    (tmp_path / "centre.toy.txt").write_text("12")
    return tmp_path / "centre.toy.txt"


def test_a_toy_kind_trains_saves_loads_and_plays(dataset, tmp_path, cli):
    flags = "--max_steps", 10, "--learning_rate", 0.3, "--max_eval_games", 3, "--json"
    folder = tmp_path / "toy"
    status, out, _ = cli("train", "toy-go_1", "--dataset", dataset, "--output_dir", folder, *flags)
    assert status == 0 and json.loads(out)["moves"] > 0
    assert "A toy." in (folder / "README.md").read_text()
    assert isinstance(load_model(folder), ToyModel)
    player = load_player(folder, seed=0)
    assert player.suggest(Game(size=5))[0].move == "pass"  # it saw only the ends of games
    game = goformer.play_game(player, load_player("random,seed=0"), Game(size=5))
    assert len(game.moves) > 10 and game.result
    assert "toy-go_1" in cli("train", "--help")[1]


def test_a_kind_has_player_options_of_its_own(toy_file):
    player = load_player(f"{toy_file},depth=3,shy=no,precision=int8,seed=1")
    assert player.policy.options == {"depth": 3, "shy": False, "precision": "int8"}
    assert load_player(load_model(toy_file), depth=2).policy.options == {"depth": 2}
    for text, message in {
        f"{toy_file},depth=deep": "'deep' is not a valid depth",
        f"{toy_file},precision=int4": "one of int8, full",
        f"{toy_file},rank=3d": "option of GoFormer and Darkforest",
        "patterns,depth=3": "option of toy-go_1",
    }.items():
        with pytest.raises(GoformerError, match=message):
            load_player(text)


def test_a_kind_claims_files(toy_file, tmp_path, cli):
    assert load_player(toy_file).choose(Game(size=5)) == "C3"
    assert cli("export", toy_file, "-o", tmp_path / "folder")[0] == 0
    assert load_player(tmp_path / "folder").choose(Game(size=5)) == "C3"
    with pytest.raises(GoformerError, match=r"nets/gone\.toy\.txt: no such file"):
        load_player("nets/gone.toy.txt")


def test_onnx_is_written_by_the_kinds_that_can(toy_file, tmp_path, cli):
    assert cli("export", toy_file, "-o", tmp_path / "toy.onnx")[0] == 0
    assert (tmp_path / "toy.onnx").read_text() == toy_file.name
    status, _, errors = cli("export", "patterns", "-o", tmp_path / "patterns.onnx")
    assert status and "cannot be written as ONNX" in errors
    assert {path.name for path in tmp_path.iterdir()} == {toy_file.name, "toy.onnx"}


def test_an_installed_package_adds_its_kind(monkeypatch):
    point = EntryPoint("toy", f"{__name__}:KIND", "goformer.kinds")
    monkeypatch.setattr(registry, "entry_points", lambda group: [point] * (group == point.group))
    registry._kinds.cache_clear()
    assert get_kind("toy-go_1") is KIND


@pytest.mark.parametrize(("name", "message"), [("patterns", "already"), ("a,b", "needs a name")])
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(GoformerError, match=message):
        register_kind(type("Bad", (ToyKind,), {"name": name, "__module__": __name__})())


def test_an_older_checkpoint_opens_and_a_newer_asks_for_an_upgrade(tmp_path, monkeypatch):
    folder = shutil.copytree(goformer.checkpoint("patterns"), tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    monkeypatch.setattr("goformer.models.locating.FORMAT_VERSION", 2)
    assert load_player(folder).suggest(Game(size=5))
    for changes, message in (
        ({"format_version": 3}, "upgrade goformer"),
        ({"format_version": 3, "model_type": "yet-unknown"}, "upgrade goformer"),
        ({"format_version": "1"}, "damaged"),
    ):
        (folder / "config.json").write_text(json.dumps(config | changes))
        with pytest.raises(GoformerError, match=message):
            load_player(folder)
