from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import games, random_game
from hypothesis import given
from transformers import AutoTokenizer

from goformer import (
    Game,
    GoFormerCollator,
    GoFormerConfig,
    GoFormerForCausalLM,
    GoTokenizer,
    LegalMovesLogitsProcessor,
    checkpoint,
    evaluate,
    load_player,
    register,
)
from goformer.models.goformer import geometry, memory
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.recipe import GoFormerRecipe
from goformer.players import load_policy
from goformer.records.formats.pgn import write_prompt
from goformer.tokenizer.vocabulary import MARK_ID, PASS_ID

TOKENIZER = GoTokenizer()
PROMPTS = ["1. >Dp Ra 2. >", "1. Pp >Dd 2. X >Pd 3. Dp >Cn 4. Fq >", "1."]


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return GoFormerForCausalLM(GoFormerConfig(hidden_size=24, num_hidden_layers=2)).eval()


def test_the_tokenizer_and_its_stock_copy(tmp_path):
    TOKENIZER.save_pretrained(tmp_path)
    stock = AutoTokenizer.from_pretrained(tmp_path)
    assert type(stock).__module__.startswith("transformers")
    for tokenizer in TOKENIZER, stock, GoTokenizer.from_pretrained(tmp_path):
        ids = tokenizer("1. >Dp Ra 2. >X").input_ids
        assert tokenizer.convert_ids_to_tokens(ids) == ["<s>", ">", "Dp", "Ra", ">", "X"]
        assert tokenizer.decode(ids, skip_special_tokens=True) == ">Dp Ra >X"
        with pytest.raises(Exception, match=r"UNK|Zz"):
            tokenizer("1. Zz")
    with pytest.raises(ValueError, match="move 2: 'D16'"):
        TOKENIZER(["1. Aa", "1. >Dp D16"])


def test_the_model_and_the_tokenizer_agree_on_ids():
    config = GoFormerConfig()
    assert (geometry.PASS, geometry.MARK, config.vocab_size) == (PASS_ID, MARK_ID, len(TOKENIZER))
    for name in "bos_token_id", "eos_token_id", "pad_token_id":
        assert getattr(config, name) == getattr(TOKENIZER, name)


@given(games(max_moves=30))
def test_encoding_a_game_equals_tokenizing_its_text(game):
    assert encode(game, game.winner).ids.tolist() == TOKENIZER(game.to_pgn()).input_ids
    prompt = encode(game, game.turn, prompt=True).ids
    assert prompt.tolist() == TOKENIZER(write_prompt(game)).input_ids
    assert (encode(game, None, symmetry=3).ids == encode(game.transformed(3), None).ids)[
        encode(game, None).places
    ].all()


def test_only_real_moves_are_labels():
    game = replace(Game(setup_black=(60, 72)).play("D4", "pass", "Q4"), result="B+R", white="Ann")

    def labelled(**options):
        labels = GoFormerCollator(augment=False, **options)([game, game.upto(0)])["labels"]
        return TOKENIZER.convert_ids_to_tokens(labels[labels >= 0].tolist())

    assert labelled() == ["Dd", "X", "Pd"]
    assert labelled(player="ann") == ["Dd", "Pd"]
    text = TOKENIZER.decode(GoFormerCollator(augment=False, player="Ann")([game])["input_ids"][0])
    assert text.endswith("X >Dd X >Pd")
    torch.manual_seed(0)
    assert len(GoFormerCollator()([random_game(19, 5, 0)] * 80)["input_ids"].unique(dim=0)) == 8


@torch.no_grad()
@pytest.mark.parametrize("use_cache", [False, True])
def test_no_later_token_changes_an_earlier_logit(model, use_cache):
    ids = torch.from_numpy(encode(random_game(19, 30, 0), "W").ids)[None]
    whole = model(ids, use_cache=use_cache).logits
    for cut in range(1, ids.shape[1], 4):
        changed = torch.cat([ids[:, :cut], torch.randint(MARK_ID + 1, (1, 9))], 1)
        logits = model(changed, use_cache=not use_cache).logits
        torch.testing.assert_close(logits[:, :cut], whole[:, :cut], atol=1e-4, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_offsets_and_colours_count_moves_not_tokens(dtype):
    ids = torch.tensor([TOKENIZER("1. >As Bs 2. >X As 3. >").input_ids])
    opens, steps = geometry.number_steps(ids, torch.ones_like(ids).bool())
    history = geometry.read_history(ids, opens, steps, steps[:, -1:], opens[:, -1:], dtype)
    assert steps.tolist() == [[0, 0, 1, 2, 2, 3, 4, 4]]
    assert [int(history.point(back)) for back in range(3)] == [0, PASS_ID, 1]
    planes = history.around(torch.tensor([[[0, 1, 2, PASS_ID]]])).view(4, 4)[:, [0, 1, 3]]
    assert planes.tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1]]  # White played both


def test_the_recurrence_has_the_gradient_of_its_formula():
    torch.manual_seed(0)
    kept, added = (torch.rand(2, 5, n, 3).double().requires_grad_() for n in (1, 2))
    state = 0
    for step in range(5):
        state = kept[:, step] * state + added[:, step]
    torch.testing.assert_close(memory._Recurrence.apply(kept, added)[:, -1], state)
    assert torch.autograd.gradcheck(memory._Recurrence.apply, (kept, added))


@torch.no_grad()
def test_a_move_changes_the_memory_only_around_itself(model):
    states = []
    with model.head.memory.register_forward_hook(lambda *seen: states.append(seen[2][0])):
        model(**TOKENIZER("1. As Sa 2. X", return_tensors="pt"), use_cache=False)
    changed = states[0][..., :PASS_ID].diff(dim=0).any(1).view(3, 19, 19)
    assert changed[0, :5, :5].all() and changed[1, -5:, -5:].all()
    assert changed.sum((1, 2)).tolist() == [25, 25, 0]


@pytest.mark.parametrize("beams", [1, 3])
def test_cached_and_left_padded_generation_match_plain_runs(model, beams):
    options = {
        "max_new_tokens": 14,
        "num_beams": beams,
        "logits_processor": [LegalMovesLogitsProcessor()],
    }
    batch = model.generate(**TOKENIZER(PROMPTS, padding=True, return_tensors="pt"), **options)
    for prompt, padded in zip(PROMPTS, batch, strict=True):
        alone = model.generate(**TOKENIZER(prompt, return_tensors="pt"), use_cache=False, **options)
        assert padded[-14:].tolist() == alone[0, -14:].tolist()


def test_generation_stays_legal_and_keeps_marking_one_side(model):
    torch.manual_seed(0)
    prompt = TOKENIZER("1. Aa >", return_tensors="pt")
    processors = [LegalMovesLogitsProcessor(board_size=4)]
    sampling = {"do_sample": True, "temperature": 100.0}  # or it passes rather than replay a point
    ids = model.generate(**prompt, **sampling, max_new_tokens=90, logits_processor=processors)
    game = Game.from_pgn(TOKENIZER.decode(ids[0], skip_special_tokens=True), size=4)
    stones = [point for _, point in game.moves if point < 16]
    assert game.winner == "W" and len(game.moves) == 61
    assert len(stones) > len(set(stones))  # captured points were played again


def test_the_checkpoint_generates_one_token_greedily():
    model = GoFormerForCausalLM.from_pretrained(checkpoint("goformer-19"))
    prompt = TOKENIZER(PROMPTS[0], return_tensors="pt")
    assert model.generate(**prompt)[0, 5:].tolist() == [model(**prompt).logits[0, -1].argmax()]


@pytest.mark.parametrize("kind", ["goformer", "gpt2", "llama"])
def test_playing_equals_scoring_beyond_the_context_and_after_undo(kind):
    torch.manual_seed(0)
    register()
    context = "n_positions" if kind == "gpt2" else "max_position_embeddings"
    model = GoFormerRecipe(model_type=kind, config_overrides=f"{context}=40").new_model(9)
    policy, game = load_policy(model), random_game(9, 70, seed=0, handicap=2, irregular=0.05)
    scored = policy.replay(game)
    for count in [*range(20), 5, 69, 68]:
        played = policy.probabilities([game.upto(count)])[0]
        assert played == pytest.approx(scored[count], abs=1e-4)


def test_a_move_costs_only_its_new_tokens(demo_games):
    player, lengths = load_player("goformer-19"), []
    player.policy.model.register_forward_pre_hook(lambda _, ids: lengths.append(ids[0].shape[1]))
    for count in 248, 250:
        player.suggest(demo_games[0].upto(count))
    assert lengths == [374, 3]


def test_the_true_winner_is_never_shown(demo_games):
    results = [evaluate("goformer-19", [replace(demo_games[0], result=r)]) for r in ("B+R", "W+R")]
    assert results[0] == results[1]
    assert results[0]["top1"] > 0.3 and np.isfinite(results[0]["nats_per_move"])
