from dataclasses import replace

import numpy as np
import pytest
import torch
from datasets import Dataset
from training_runs import QUICK, SMALL, without_waits
from transformers import AutoTokenizer

import goformer
from goformer import Game, GoFormerCollator, GoformerError, GoTokenizer, load_player
from goformer.data.schema import to_row
from goformer.models.goformer.conditioning import add_condition, tokenizer_for
from goformer.players import load_policy

EMPTY = Game(size=5)
WEAK, STRONG = EMPTY.play("pass", "C3", "C2", "B2"), EMPTY.play("C3", "pass", "C2", "B2")
GAMES = [
    replace(WEAK, black_rank="5k", white_rank="5k", komi=6.5),
    replace(STRONG, black_rank="3d", white_rank="3d", komi=7.5),
]
ROWS = Dataset.from_list([to_row(game) for game in GAMES] * 4)


def trained(folder, condition, steps=60, **options):
    options = QUICK | SMALL["goformer"] | {"per_device_train_batch_size": 8} | options
    with without_waits():
        goformer.train(
            "goformer",
            ROWS,
            folder,
            condition=condition,
            max_steps=steps,
            learning_rate=0.03,
            **options,
        )
    return folder


def best(player, game=EMPTY):
    return load_player(str(player)).suggest(game)[0].move


def test_a_model_plays_as_the_rank_that_it_is_given(tmp_path):
    model = trained(tmp_path / "model", "rank")
    assert [best(f"{model},rank={rank}") for rank in ("5k", "3 dan")] == ["pass", "C3"]
    assert [best(model, game.upto(0)) for game in GAMES] == ["pass", "C3"]  # the record's rank
    policy = load_policy(model, rank="3d")
    one_by_one = policy.probabilities([STRONG.upto(count) for count in range(4)])
    np.testing.assert_allclose(policy.replay(STRONG), one_by_one, atol=1e-5)
    for option, cause in ("rank=9d", "only 5k, 3d"), ("rank=good", "not a rank"):
        with pytest.raises(GoformerError, match=cause):
            best(f"{model},{option}")

    exported = goformer.export_model(model, tmp_path / "exported")
    text = AutoTokenizer.from_pretrained(exported)("<3d> 1. >", return_tensors="pt")
    written = goformer.load_model(exported).generate(**text)
    assert GoTokenizer().decode(written[0, -1]) == "Cc"


def test_a_column_is_a_condition_too(tmp_path):
    model = trained(tmp_path, "komi", streaming=True)
    assert [best(f"{model},condition={komi}") for komi in (6.5, 7.5)] == ["pass", "C3"]
    assert GoTokenizer.from_pretrained(model).tokenize("<komi=7.5> 1. Cc") == ["<komi=7.5>", "Cc"]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [("mood", "no column mood"), ("moves", "one value"), ("date", "0 values")],
)
def test_an_unusable_column_is_refused(tmp_path, condition, cause):
    with pytest.raises(GoformerError, match=cause):
        trained(tmp_path / "model", condition)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("name", ["goformer-19", "goformer-plus"])
def test_new_tokens_start_silent(name):
    model, game = goformer.load_model(name), Game().play("Q16", "D4", "R4")
    before = load_policy(model).replay(game)
    with pytest.raises(GoformerError, match="--condition rank"):
        load_policy(model, rank="5k")
    add_condition(model, "rank", ["5k", None, "Meijin"])
    assert model.config.added_tokens == ["<5k>"]
    np.testing.assert_allclose(load_policy(model, rank="5k").replay(game), before, atol=1e-5)
    collator = GoFormerCollator(
        condition="rank", tokenizer=tokenizer_for(model.config), positions_per_game=2
    )
    assert model(**collator([replace(game, black_rank="5k")] * 2)).loss.isfinite()


def test_a_rank_is_taught_only_its_own_moves_and_a_tenth_have_none():
    tokenizer = GoTokenizer()
    tokenizer.add_tokens(["<5k>", "<3d>"])
    collator = GoFormerCollator(board_size=5, condition="rank", tokenizer=tokenizer)
    torch.manual_seed(0)
    batch = collator([replace(WEAK, black_rank="5k", white_rank="3d")] * 200)
    taught = {366: [2, 4], 367: [3, 5]}
    for ids, labels in zip(batch["input_ids"].tolist(), batch["labels"], strict=True):
        assert (labels >= 0).nonzero().flatten().tolist() == taught.get(ids[1], [1, 2, 3, 4])
    counts = [int((batch["input_ids"] == token).sum()) for token in taught]
    assert min(counts) > 70 and 165 < sum(counts) < 195


def test_a_token_added_by_hand_is_played_and_exported(tmp_path):
    model, tokenizer = goformer.load_model("goformer-19"), GoTokenizer()
    tokenizer.add_tokens(["<5k>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    for part in model, tokenizer:
        part.save_pretrained(tmp_path / "mine")
    logits = model(**tokenizer("<5k> 1. >", return_tensors="pt")).logits[0, -1, :362]
    policy = load_policy(goformer.export_model(tmp_path / "mine", tmp_path / "out"), rank="5k")
    np.testing.assert_allclose(
        policy.probabilities([Game()])[0], logits.softmax(0).detach(), atol=1e-5
    )
