import json
import shutil
from pathlib import Path

import pytest
import torch
from huggingface_hub import ModelCard
from loopback_hub import TOKEN

import goformer
from goformer.errors import ModelError
from goformer.players import load_policy

GAME = goformer.Game().play("Q16", "D4")


def adapt(name, folder):
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(0)
    settings = LoraConfig(r=2, lora_alpha=0.5, init_lora_weights=False)
    adapted = get_peft_model(goformer.load_model(name), settings)
    adapted.save_pretrained(folder)
    return adapted


def chances(model):
    return load_policy(model).probabilities([GAME])[0]


def edit(folder, **changes):
    config = folder / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


@pytest.fixture(scope="module")
def adapter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter")
    adapt("goformer-19", folder)
    return folder


@pytest.mark.parametrize("name", ["goformer-19", "darkforest-19"])
def test_an_adapter_plays_and_exports_on_any_machine(name, tmp_path):
    expected = chances(adapt(name, tmp_path / "adapter"))
    assert expected != pytest.approx(chances(name), abs=1e-3)
    edit(tmp_path / "adapter", base_model_name_or_path=f"C:\\lib\\goformer\\checkpoints\\{name}")
    exported = goformer.export_model(tmp_path / "adapter", tmp_path / "whole")
    for model in tmp_path / "adapter", exported:
        assert chances(model) == pytest.approx(expected, abs=1e-4)
    assert "Brouwer" in ModelCard.load(exported / "README.md").text


def test_an_adapter_loads_from_the_hub(adapter, hub):
    from huggingface_hub import HfApi

    api = HfApi(token=TOKEN)
    api.create_repo("ann/adapter")
    api.upload_folder(repo_id="ann/adapter", folder_path=adapter, ignore_patterns="README.md")
    assert chances("ann/adapter") == pytest.approx(chances(adapter))


def test_a_pushed_adapter_is_merged_and_shows_no_local_folder(adapter, hub):
    from huggingface_hub import snapshot_download

    goformer.push(adapter, "ann/merged", token=TOKEN)
    assert chances("ann/merged") == pytest.approx(chances(adapter))
    sent = b"".join(file.read_bytes() for file in Path(snapshot_download("ann/merged")).iterdir())
    for folder in adapter, goformer.checkpoint("goformer-19"):
        assert str(folder).encode() not in sent


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"base_model_name_or_path": "gone"}, "the base model of bad: gone is not"),
        ({"base_model_name_or_path": "bad"}, "adapter of itself"),
        ({"base_model_name_or_path": None}, "names no base model"),
        ({"base_model_name_or_path": "darkforest-19"}, "damaged or unusable"),
        ({"target_modules": ["mlp_in"]}, "do not agree"),
        ({"peft_type": "PROMPT_TUNING"}, "not a plain LoRA"),
        ({"task_type": "SEQ_CLS"}, "another head"),
        ({}, "adapter_model.safetensors"),
    ],
)
def test_a_bad_adapter_gets_one_line(adapter, cli, tmp_path, monkeypatch, changes, message):
    monkeypatch.chdir(tmp_path)
    edit(shutil.copytree(adapter, tmp_path / "bad"), **changes)
    if not changes:
        (tmp_path / "bad/adapter_model.safetensors").rename("bad/adapter_model.bin")
    status, _, errors = cli("suggest", "bad", "--text", "X")
    assert (status, errors.count("\n")) == (1, 1) and message in errors


def test_an_adapter_of_the_release_keeps_its_base(tmp_path):
    """The release's adapters have the base's folder and no revision."""
    expected = chances(adapt("darkforest-plus@1", tmp_path))
    for base in "/env/goformer/checkpoints/darkforest-plus", "darkforest-plus":
        edit(tmp_path, base_model_name_or_path=base, revision=None)
        assert chances(tmp_path) == pytest.approx(expected, abs=1e-4)


def test_peft_refuses_to_put_an_adapter_on_other_weights(tmp_path):
    from peft import PeftModel

    goformer.load_model("darkforest-plus@1").half().save_pretrained(tmp_path / "other")
    expected = chances(adapt("darkforest-plus@1", tmp_path / "adapter"))
    for changes in {}, {"revision": None}:
        edit(tmp_path / "adapter", **changes)
        same = PeftModel.from_pretrained(
            goformer.load_model("darkforest-plus@1"), tmp_path / "adapter"
        )
        assert chances(same) == pytest.approx(expected, abs=1e-4)
        with pytest.raises(ModelError, match=r"other weights.*darkforest-plus@1"):
            PeftModel.from_pretrained(goformer.load_model(tmp_path / "other"), tmp_path / "adapter")


def test_an_adapter_is_refused_once_its_folder_has_other_weights(cli, tmp_path):
    model = goformer.load_model("darkforest-19")
    model.save_pretrained(tmp_path / "base")
    expected = chances(adapt(tmp_path / "base", tmp_path / "adapter"))
    model.save_pretrained(tmp_path / "base")
    assert chances(tmp_path / "adapter") == pytest.approx(expected, abs=1e-4)
    next(model.parameters()).data += 0.01
    model.save_pretrained(tmp_path / "base")
    status, _, errors = cli("suggest", tmp_path / "adapter", "--text", "X")
    assert (status, errors.count("\n")) == (1, 1) and "other weights" in errors


def test_an_adapter_keeps_the_commit_of_a_base_on_the_hub(hub, tmp_path):
    model = goformer.load_model("darkforest-19")
    model.push_to_hub("ann/moving", token=TOKEN)
    expected = chances(adapt("ann/moving", tmp_path))
    next(model.parameters()).data += 0.3
    model.push_to_hub("ann/moving", token=TOKEN)
    assert chances("ann/moving") != pytest.approx(chances("darkforest-19"), abs=1e-3)
    assert chances(tmp_path) == pytest.approx(expected, abs=1e-4)


def test_an_unknown_edition_is_named():
    with pytest.raises(ModelError, match=r"not bundled.*darkforest-plus@1"):
        goformer.load_player("darkforest-plus@99")
