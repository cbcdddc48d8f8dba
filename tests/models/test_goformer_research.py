"""GoFormer with the stock tools of transformers."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from datasets import Dataset, IterableDataset
from helpers import random_game
from transformers import DataCollatorForLanguageModeling, Trainer, TrainingArguments, pipeline

import goformer
from goformer import GoFormerCollator, GoFormerConfig, GoFormerForCausalLM, GoTokenizer
from goformer.data.schema import to_row
from goformer.errors import ModelError
from goformer.models.goformer import policy as policy_module
from goformer.players import load_policy

TOKENIZER = GoTokenizer()
GAMES = [replace(random_game(5, 8 + n, seed=n), result="BW"[n % 2] + "+R") for n in range(4)]
TEXTS = ["1. >Aa Bb 2. >X Cc 3. >Ab", "1. Cc >Bb"]
BATCH = TOKENIZER(TEXTS, padding=True, return_tensors="pt")
SMALL = {"board_size": 5, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_layers": 2}


@pytest.fixture
def model():
    torch.manual_seed(0)
    return GoFormerForCausalLM(GoFormerConfig(**SMALL)).eval()


def trainer_of(model, collator, rows, folder):
    arguments = TrainingArguments(folder, remove_unused_columns=False, use_cpu=True, max_steps=1)
    return Trainer(model, arguments, collator, train_dataset=rows, eval_dataset=rows)


def test_the_stock_collator_gives_our_loss(model):
    stock = DataCollatorForLanguageModeling(TOKENIZER, mlm=False)
    theirs = model(**stock([TOKENIZER(game.to_pgn()) for game in GAMES])).loss
    ours = model(**GoFormerCollator(board_size=5, augment=False)(GAMES)).loss
    torch.testing.assert_close(theirs, ours)


def test_a_stock_trainer_evaluates_without_augmentation(model, tmp_path):
    rows = [to_row(game) | {"event": "a cup", "weight": 0.5} for game in GAMES]
    plain = model(**GoFormerCollator(board_size=5, augment=False)(GAMES)).loss.item()
    trainer = trainer_of(model, GoFormerCollator(board_size=5), rows, tmp_path)
    assert [trainer.evaluate()["eval_loss"] for _ in range(3)] == pytest.approx([plain] * 3)
    assert trainer.train().training_loss != pytest.approx(plain)

    darkforest = goformer.DarkforestModel(goformer.DarkforestConfig(num_hidden_layers=2))
    trainer = trainer_of(darkforest, goformer.DarkforestCollator(), rows, tmp_path)
    assert trainer.evaluate()["eval_loss"] == trainer.evaluate()["eval_loss"]


@pytest.mark.parametrize("streaming", [False, True])
def test_the_collator_sent_to_a_spawned_worker_augments_only_in_training(
    model, tmp_path, streaming
):
    class Sent:
        """Pickled during the reading, as a spawned worker's collator is."""

        def __call__(self, rows):
            copies.append(pickle.loads(pickle.dumps(collator)))
            return collator(rows)

    def rows(split):
        found = Dataset.from_list(list(map(to_row, GAMES)), split=split)
        return IterableDataset.from_generator(found.__iter__, split=split) if streaming else found

    collator, copies = GoFormerCollator(board_size=5), []
    trainer = trainer_of(model, Sent(), rows("train"), tmp_path)
    trainer.train()
    assert copies.pop().augment
    trainer.evaluate(rows("validation"))
    assert not copies.pop().augment and collator.augment


@pytest.mark.parametrize("handicap", [0, 2])
def test_the_length_of_a_resigned_game_does_not_name_the_winner(handicap):
    games = [random_game(5, moves, 0, handicap) for moves in range(8, 14)]
    games = [game.resigned(game.turn) for game in games]
    batch = GoFormerCollator(board_size=5, target=lambda game: game.winner == "B")(games)
    assert set(batch["labels"].tolist()) == {0, 1}
    assert len((batch["attention_mask"].sum(1) % 2).unique()) == 1


def test_extra_columns_reach_the_batch():
    extras = [
        {"elo": 2000, "weight": 1, "clock": [3, 4], "event": "a cup", "tree": [[1], []]},
        {"elo": None, "weight": 0.5, "clock": [], "event": None, "tree": []},
    ]
    rows = [to_row(game) | extra for game, extra in zip(GAMES, extras, strict=False)]
    batch = GoFormerCollator(board_size=5)(rows)
    assert batch.keys() == {"input_ids", "attention_mask", "labels", *extras[0]}
    assert batch["elo"].tolist() == [2000, -100] and batch["weight"].tolist() == [1, 0.5]
    assert batch["clock"].tolist() == [[3, 4], [-100, -100]]
    assert batch["event"] == ["a cup", None] and batch["tree"] == [[[1], []], []]
    by_position = goformer.DarkforestCollator(positions_per_game=2)(rows)
    assert by_position["weight"].tolist() == [1, 1, 0.5, 0.5]


def test_a_target_is_for_the_game_or_each_move_and_hides_the_winner():
    game = replace(random_game(5, 3, seed=0, handicap=1), result="W+R")
    row = to_row(game) | {"strong": True, "blunders": [1, 0, 2], "rank": "3d"}

    def collate(target, **options):
        return GoFormerCollator(board_size=5, augment=False, target=target, **options)([row])

    assert collate("strong")["labels"].tolist() == [1]
    assert collate(lambda game: len(game.moves) / 2)["labels"].tolist() == [1.5]
    assert collate("blunders")["labels"].tolist() == [[-100] * 4 + [1, 0, 2]]  # setup and filler
    assert ">" not in TOKENIZER.convert_ids_to_tokens(collate("strong")["input_ids"][0])
    assert ">" in TOKENIZER.convert_ids_to_tokens(collate("strong", mark=True)["input_ids"][0])
    for target, message in ("rank", "'3d'"), ("age", "no column age"), (lambda _: [1], "3 moves"):
        with pytest.raises(ModelError, match=message):
            collate(target)


def test_the_auto_classes_and_feature_extraction(model, tmp_path):
    goformer.register()
    for part in model, TOKENIZER:
        part.save_pretrained(tmp_path)
    whole = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)(**BATCH)
    torch.testing.assert_close(whole[0], model(**BATCH).logits)
    bare = transformers.AutoModel.from_pretrained(tmp_path)(**BATCH)
    torch.testing.assert_close(bare[0], whole.last_hidden_state)
    features = pipeline("feature-extraction", str(tmp_path))(TEXTS[0], return_tensors=True)
    torch.testing.assert_close(features, bare[0][:1])

    by_game = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    alone = by_game(**TOKENIZER(TEXTS[1], return_tensors="pt")).logits
    torch.testing.assert_close(by_game(**BATCH).logits[1:], alone)
    with pytest.raises(ValueError, match="one to a game"):
        by_game(**BATCH, labels=BATCH["input_ids"])
    with pytest.raises(ModelError, match="cannot play"):
        goformer.load_player(by_game)
    by_move = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path, num_labels=3)
    assert by_move(**BATCH).logits.shape == (2, 9, 3)
    assert by_move.norm.weight.equal(model.norm.weight)


@pytest.mark.parametrize("use_cache", [False, True])
def test_attention_is_over_earlier_moves_and_memories_lie_on_the_board(model, use_cache):
    output = model(**BATCH, use_cache=use_cache, output_attentions=True, output_memories=True)
    torch.testing.assert_close(output.logits, model(**BATCH).logits, atol=1e-4, rtol=0)
    weights = torch.stack(output.attentions)
    assert weights.shape == (2, 2, 2, 9, 9)
    torch.testing.assert_close(weights.sum(-1), torch.ones(2, 2, 2, 9))
    assert not weights[:, 0].triu(1).any()
    is_unseen = (BATCH["input_ids"] == 362) | (BATCH["attention_mask"] == 0)
    assert not (weights * is_unseen[:, None, None]).any()

    near = GoFormerForCausalLM(GoFormerConfig(**SMALL, memory_radius=1))
    text = TOKENIZER("1. >Ab", return_tensors="pt")
    memories = near(**text, use_cache=use_cache, output_memories=True).memories
    assert [memory.shape for memory in memories] == [(1, 3, 4, 5, 5)] * 2
    written = memories[-1][0, -1].any(0).nonzero().tolist()
    assert written == [[row, column] for row in (2, 3, 4) for column in (0, 1)]


def test_attentions_come_by_config(model, tmp_path):
    model.save_pretrained(tmp_path)
    options = {"output_attentions": True, "attn_implementation": "eager"}
    assert len(GoFormerForCausalLM.from_pretrained(tmp_path, **options)(**BATCH).attentions) == 2


def test_inputs_embeds_stand_for_tokens_and_take_gradients(model):
    embeds = model.get_input_embeddings()(BATCH["input_ids"]).detach().requires_grad_()
    mask = {"attention_mask": BATCH["attention_mask"]}
    logits = model(inputs_embeds=embeds, **mask).logits
    torch.testing.assert_close(logits, model(**BATCH).logits)
    logits[0, 5].square().sum().backward()
    assert embeds.grad[0].any(1).nonzero().flatten().tolist() == [0, 2, 3, 5]  # not `>`
    generated = model.generate(inputs_embeds=embeds, **mask, max_new_tokens=3)
    assert generated.equal(model.generate(**BATCH, max_new_tokens=3)[:, -3:])
    with pytest.raises(ValueError, match="give input_ids too"):
        model(inputs_embeds=torch.zeros_like(embeds))
    assert not model(**BATCH, inputs_embeds=0 * embeds).logits.allclose(logits, atol=1e-3)


def test_an_added_token_conditions_all_that_follows_and_is_no_move(model, tmp_path):
    tokenizer, before = GoTokenizer(), model(**BATCH).logits
    tokenizer.add_tokens(["<5k>"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    for part in model, tokenizer:
        part.save_pretrained(tmp_path)
    model, tokenizer = goformer.load_model(tmp_path), GoTokenizer.from_pretrained(tmp_path)
    torch.testing.assert_close(model(**BATCH).logits[..., :-1], before)
    text = tokenizer(f"<5k> {TEXTS[0]}", return_tensors="pt")
    changes = (model(**text).logits[0, 1:, :-1] - before[0]).abs().amax(1)
    assert (changes > 1e-3).all()
    model.get_input_embeddings().weight.data[-1] = 0
    torch.testing.assert_close(model(**text).logits[0, 1:, :-1], before[0], atol=1e-4, rtol=0)


@pytest.mark.slow
def test_the_onnx_file_takes_any_batch_and_length(cli, tmp_path):
    import onnxruntime

    torch.manual_seed(0)
    head = {"num_board_blocks": 2, "board_width": 4, "outlet_size": 2, "first_look_weight": 0.5}
    config = GoFormerConfig(hidden_size=8, num_hidden_layers=1, **head)
    model = GoFormerForCausalLM(config).eval()
    model.save_pretrained(tmp_path / "model")
    assert cli("export", tmp_path / "model", "-o", tmp_path / "m.onnx")[::2] == (0, "")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for texts in [*TEXTS, replace(random_game(5, 70, 0), result="B+R").to_pgn()], [""]:
        batch = TOKENIZER(texts, padding=True, return_tensors="pt")
        (logits,) = session.run(["logits"], {name: ids.numpy() for name, ids in batch.items()})
        assert logits == pytest.approx(model(**batch).logits.detach().numpy(), abs=1e-3)


def test_a_long_game_is_read_in_pieces_with_the_same_result(model, monkeypatch):
    game = random_game(5, 60, seed=0)
    whole, lengths = load_policy(model).replay(game), []
    monkeypatch.setattr(policy_module, "_PIECE", 8)
    model.register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].shape[1]))
    policy = load_policy(model)
    assert policy.replay(game) == pytest.approx(whole, abs=1e-4)
    for count in 58, 56, 54, 52, 50, 58, 10, 0:
        assert policy.probabilities([game.upto(count)])[0] == pytest.approx(whole[count], abs=1e-4)
    assert max(lengths) == 8
    assert all(cache.get_seq_length(2) <= 8 for _, cache in policy._remembered.values())


def test_outputs_that_are_not_finite_are_refused(model):
    model.head.token_out.bias.data[-5] = np.nan  # the pass
    with pytest.raises(ModelError, match="not finite"):
        goformer.load_player(model).suggest(GAMES[0])


def test_edits_are_followed_in_play_and_refused_in_training(model):
    (game,) = goformer.parse_games("(;SZ[5];B[aa];W[bb];AE[aa]AB[dd];B[cc];W[aa])")
    (flat,) = goformer.parse_games("(;SZ[5]AB[dd]AW[bb];B[cc];W[aa])")
    policy = load_policy(model)
    assert policy.replay(game)[2:] == pytest.approx(policy.replay(flat), abs=1e-4)
    with pytest.raises(ModelError, match="after move 2"):
        GoFormerCollator(board_size=5)([game])
