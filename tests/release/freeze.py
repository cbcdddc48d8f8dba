"""Freeze the installed goformer: `python tests/release/freeze.py NAME` writes `tests/release/NAME`.

The tests beside this file hold all later versions to each such folder, which is never edited.
"""

import contextlib
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from datasets import load_dataset

import goformer
from goformer.data.labels import Labels

TESTS = Path(__file__).resolve().parents[1]
RECORDS = ("plain", "handicap-in-root", "passes-and-territory", "euc-kr-declared", "bad-ko-retake")
SMALL = {"size": 5, "workers": 1, "progress": False}
TRANSFORMER = "num_hidden_layers=2,hidden_size=8,num_attention_heads=1,intermediate_size=8"
TRANSFORMER += ",candidate_size=4,candidate_radius=1,memory_radius=1,window_radius=1"
CHECKPOINTS = {
    "goformer": ("goformer", {"config_overrides": TRANSFORMER}),
    "gpt2": (
        "goformer",
        {"model_type": "gpt2", "config_overrides": "n_layer=1,n_embd=8,n_inner=8,n_positions=128"},
    ),
    "darkforest": (
        "darkforest",
        {"config_overrides": "num_hidden_layers=2,first_size=4,hidden_size=4"},
    ),
    "patterns": ("patterns", {}),
    "ising": ("ising", {}),
}
BOARD_HEAD = f"{TRANSFORMER},num_board_blocks=1,board_width=8,region_width=2,judges=true"
TAUGHT_CHECKPOINTS = {
    "goformer-plus": ("goformer", {"config_overrides": BOARD_HEAD}),
    "darkforest-plus": ("darkforest-plus", {"config_overrides": "num_blocks=1,hidden_size=8"}),
    "staged-ising": ("staged-ising", {}),
    "katago": ("katago", {"config_overrides": "hidden_size=6,value_hidden_size=4"}),
}


def model_output(folder):
    """What a checkpoint makes of one position."""
    game = goformer.Game(size=5).play("C3", "C2", "B2", "D2", "D3", "B1")
    if folder.name.endswith("ising"):
        return goformer.predict_territory(game, folder).ownership.ravel()
    player = goformer.load_player(str(folder))
    chances = player.policy.probabilities([game])[0]
    if folder.name not in TAUGHT_CHECKPOINTS:
        return chances
    seen = player.judge(game)
    return np.hstack([chances, seen.black_win_rate, seen.black_lead, seen.ownership.ravel()])


def label_sums(dataset):
    """A few numbers for each labelled game, which change if a column is misread."""
    sums = {}
    for split in load_dataset(dataset).values():
        for row in split:
            labels = Labels.from_row(row)
            parts = labels.counts, labels.probabilities.argmax(1), labels.black_win_rates
            parts += labels.black_leads, labels.ownership
            sums[row["id"]] = [float(np.sum(part, dtype=float)) for part in parts]
    return sums


def write_dataset():
    goformer.self_play("played", games=80, size=5, engine="patterns,temperature=1", progress=False)
    Path("records").mkdir()
    for name in RECORDS:
        shutil.copy(TESTS / f"records/made/{name}.sgf", "records")
    about = {"credit": "Made for the tests.", "license": "cc0-1.0"}
    goformer.build_dataset(["played", "records"], "dataset", workers=1, progress=False, **about)
    shutil.rmtree("played")
    shutil.rmtree("records")
    return {game.id: game.to_dict() for game in goformer.load_games("dataset")}


def write_labelled():
    options = {"teacher": "darkforest-plus", "positions": 3, "workers": 1, "progress": False}
    goformer.label_dataset("dataset", "labelled", **options)
    return label_sums("labelled")


def write_checkpoints():
    outputs = {}
    for name, (recipe, options) in (CHECKPOINTS | TAUGHT_CHECKPOINTS).items():
        folder, dataset = Path("checkpoints", name), "dataset"
        if name in TAUGHT_CHECKPOINTS:
            dataset = "labelled"
        goformer.train(recipe, dataset, folder, max_steps=20, save_strategy="no", **options)
        outputs[name] = np.round(model_output(folder).astype(float), 7).tolist()
    return outputs


def adapter_output(folder):
    game = goformer.Game().play("Q16", "D4", "R4")
    return goformer.load_player(str(folder)).policy.probabilities([game])[0]


def write_adapters():
    """Their bases are bundled, so they also hold each released edition to its weights."""
    import torch
    from peft import LoraConfig, get_peft_model

    outputs = {}
    for base in "darkforest-plus", "goformer-plus":
        folder = Path("adapters", base)
        torch.manual_seed(0)
        settings = LoraConfig(r=1, lora_alpha=0.1, init_lora_weights=False)
        get_peft_model(goformer.load_model(base), settings).save_pretrained(folder)
        (folder / "README.md").unlink()  # it and the config have a path of this computer
        config, installed = folder / "adapter_config.json", Path(goformer.__file__).parents[1]
        config.write_text(config.read_text().replace(str(installed), "/site-packages"))
        outputs[base] = np.round(adapter_output(folder).astype(float), 7).tolist()
    return outputs


def write_match():
    return asdict(goformer.run_match("random", "patterns", "match", games=4, **SMALL))


def write_comparison():
    players = ["random", "patterns"]
    return asdict(goformer.compare_players(players, "dataset", "comparison", games=2, **SMALL))


def save(name, entries):
    """One line an entry, which keeps the file small and searchable."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
    Path("expected", f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def freeze(folder):
    (folder / "expected").mkdir(parents=True)
    with contextlib.chdir(folder):  # so that no card or setting holds a path of this computer
        writers = write_dataset, write_labelled, write_checkpoints, write_adapters
        for write in *writers, write_match, write_comparison:
            save(write.__name__.removeprefix("write_"), write())
    for lock in folder.rglob(".lock"):
        lock.unlink()


if __name__ == "__main__":
    freeze(TESTS / "release" / sys.argv[1])
