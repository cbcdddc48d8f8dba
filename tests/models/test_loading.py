import json
import re
import shutil

import pytest
import torch

import goformer


@pytest.mark.parametrize("model", ["goformer-19", "patterns"])
@pytest.mark.parametrize("damage", ["cut", "missing", "swapped", "config", "newer"])
def test_a_damaged_checkpoint_gets_one_line(cli, tmp_path, model, damage):
    folder = shutil.copytree(goformer.checkpoint(model), tmp_path / "m")
    weights, config = folder / "model.safetensors", folder / "config.json"
    {
        "cut": lambda: weights.write_bytes(weights.read_bytes()[:2000]),
        "missing": weights.unlink,
        "swapped": lambda: shutil.copy(f"{goformer.checkpoint('ising-9')}/{weights.name}", weights),
        "config": lambda: config.write_text("{"),
        "newer": lambda: config.write_text(
            config.read_text().replace('version": 1', 'version": 2')
        ),
    }[damage]()
    status, _, errors = cli("suggest", folder, "--text", "X")
    assert (status, errors.count("\n")) == (1, 1) and re.search("damaged|upgrade", errors)


@pytest.mark.parametrize("model_type", ["goformer", "custom"])
def test_our_commands_never_run_a_repositorys_code(cli, tmp_path, model_type):
    folder = goformer.export_model("goformer-19", tmp_path / "m")
    for module in folder.glob("*.py"):
        module.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    assert config["auto_map"]
    (folder / "config.json").write_text(json.dumps(config | {"model_type": model_type}))
    assert cli("suggest", folder, "--text", "X")[0] == (model_type == "custom")
    assert not (tmp_path / "ran").exists()


def test_a_subclass_keeps_its_head(tmp_path):
    class WithValue(goformer.GoFormerForCausalLM):
        _auto_class = None

        def __init__(self, config):
            super().__init__(config)
            self.value = torch.nn.Linear(config.hidden_size, 1)

    mine = WithValue(goformer.GoFormerConfig(hidden_size=8, num_hidden_layers=1))
    mine.save_pretrained(tmp_path / "m")
    with pytest.warns(UserWarning, match=r"leaves out, such as value\.bias.*WithValue\.from_pre"):
        goformer.load_model(tmp_path / "m")
    exported = goformer.export_model(tmp_path / "m", tmp_path / "out")
    assert WithValue.from_pretrained(exported).value.weight.equal(mine.value.weight)
