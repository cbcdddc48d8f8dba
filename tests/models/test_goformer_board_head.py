"""GoFormer's look at the whole board, its targets, and its judgements."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import games, random_game
from hypothesis import given

import goformer
from goformer import Color, Game, GoFormerCollator, GoFormerConfig, GoFormerForCausalLM, GoTokenizer
from goformer.data.labels import Labels
from goformer.data.schema import to_row
from goformer.errors import GoformerError
from goformer.models.goformer import policy as policy_module
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.recipe import GoFormerRecipe
from goformer.models.goformer.regions import SHAPES, Regions, shapes_of
from goformer.players import load_policy
from goformer.rules import Rules
from goformer.runtime.tiling import TiledConvolutions
from goformer.testing import check_player
from goformer.tokenizer.vocabulary import MARK_ID, PASS_ID

TOKENIZER = GoTokenizer()
SMALL = {"board_size": 5, "hidden_size": 16, "num_hidden_layers": 2, "num_candidates": 0}
HEAD = {"num_board_blocks": 2, "board_width": 8, "region_width": 2, "judges": True}
GAME = random_game(5, 40, seed=0)
TEXTS = ["1. >Aa Bb 2. >X Cc 3. >Ab", "1. Cc >Bb"]


@pytest.fixture
def model():
    torch.manual_seed(0)
    return GoFormerForCausalLM(GoFormerConfig(**SMALL, **HEAD)).eval()


def flood(board, start):
    """A region, and the points beside it."""
    region, border, todo = set(), set(), [start]
    while todo:
        row, column = point = todo.pop()
        if point not in region and 0 <= min(point) <= max(point) < len(board):
            (region if board[point] == board[start] else border).add(point)
            if point in region:
                todo += [(row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)]
    return region, border


def labelled_row(game):
    """The teacher always passes, sees Black 10 ahead, and gives it the top row."""
    count, points = len(game.moves), game.size**2
    ownership = np.zeros((count, game.size, game.size))
    ownership[:, 0] = 1
    chances = np.eye(points + 1)[[points] * count]
    labels = Labels(
        list(range(count)), chances, np.full(count, 0.75), np.full(count, 10), ownership
    )
    return to_row(game) | labels.to_columns()


@given(games(max_moves=60))
def test_pooling_equals_a_flood_fill(game):
    boards = np.stack([game.board().stones % 3, game.upto(len(game.moves) // 2).board().stones % 3])
    values = np.random.default_rng(0).random(boards.shape)
    pooled = Regions(torch.tensor(boards).int()).pooled(torch.tensor(values)[..., None]).expm1()
    for number, board in enumerate(boards):
        left = set(np.ndindex(board.shape))
        while left:
            region, border = flood(board, left.pop())
            total = sum(values[number][point] for point in region | border)
            assert [pooled[number][at].item() for at in region] == pytest.approx(
                [total] * len(region)
            )
            left -= region


def test_a_chain_that_winds_over_the_whole_board_is_one_region():
    snake = torch.zeros(19, 19, dtype=torch.int)
    snake[::2] = snake[1::4, -1] = snake[3::4, 0] = 1
    for board in snake, snake.flip(1), snake.T, snake.T.flip(0):
        firsts = Regions(board[None].contiguous()).firsts
        assert len(firsts[board.flatten() == 1].unique()) == 1 and len(firsts.unique()) == 10


def test_shapes_are_told_apart_up_to_symmetry():
    boards = torch.cartesian_prod(*[torch.arange(3)] * 9).view(-1, 3, 3).int()
    shapes = shapes_of(boards)
    assert shapes.unique().tolist() == list(range(SHAPES))
    assert len(shapes[:, 1, 1].unique()) == 2862  # by Burnside's lemma
    assert shapes_of(boards.mT).equal(shapes.mT) and shapes_of(boards.flip(1)).equal(shapes.flip(1))


@torch.no_grad()
@pytest.mark.parametrize("use_cache", [False, True])
def test_no_later_token_changes_an_earlier_output(model, use_cache):
    ids = torch.from_numpy(encode(GAME, "W").ids)[None]
    whole = model(ids, use_cache=use_cache, output_judgement=True)
    for cut in 1, 2, 3, 30:
        part = model(ids[:, :cut], use_cache=not use_cache, output_judgement=True)
        for name in "logits", "lead", "certainty", "ownership":
            torch.testing.assert_close(part[name], whole[name][:, :cut], atol=1e-4, rtol=0)
    assert whole.memories is None and model(ids, use_cache=use_cache).lead is None


@torch.no_grad()
def test_the_head_runs_only_where_it_is_asked_to(model):
    batch = TOKENIZER(TEXTS, padding=True, return_tensors="pt")
    studied = torch.zeros_like(batch["input_ids"]).bool()
    whole, plain = model(**batch).logits, model(**batch, studied=studied).logits
    studied[0, 3] = studied[1, -1] = True
    some = model(**batch, studied=studied, use_cache=False).logits
    torch.testing.assert_close(some, whole.where(studied[..., None], plain), atol=1e-4, rtol=0)
    assert (whole - plain).abs().amax(2).min() > 0.1

    rows = []
    model.board_head.register_forward_pre_hook(lambda _, inputs: rows.append(len(inputs[0])))
    assert model.generate(**batch, max_new_tokens=2)[:, -2].equal(whole[:, -1].argmax(1))
    assert rows == [2, 2]


def test_playing_equals_scoring_also_in_pieces(model, monkeypatch):
    whole = load_policy(model).replay(GAME)
    monkeypatch.setattr(policy_module, "_PIECE", 8)
    policy = load_policy(model)
    assert policy.replay(GAME) == pytest.approx(whole, abs=1e-4)
    for count in 38, 39, 36, 5, 0:
        seen = policy.evaluate([GAME.upto(count)])
        assert seen.probabilities[0] == pytest.approx(whole[count], abs=1e-4)


@pytest.mark.parametrize("count", [6, 7])
def test_a_judgement_is_blacks_and_counts_komi(model, count):
    player = goformer.load_player(model)
    game = replace(GAME.upto(count), rules=Rules.named("chinese"), komi=0)
    ids = torch.from_numpy(encode(game, game.turn, prompt=True).ids)[None]
    with torch.no_grad():
        output = model(ids, output_judgement=True)
    even, behind = player.judge(game), player.judge(replace(game, komi=7.5))
    assert even.lead(game.turn) == pytest.approx(output.lead[0, -1].item(), abs=1e-3)
    assert game.turn.sign * even.ownership == pytest.approx(output.ownership[0, -1], abs=1e-4)
    assert behind.black_lead == pytest.approx(even.black_lead - 7.5, abs=1e-3)
    assert behind.black_win_rate < even.black_win_rate


def test_it_plays_and_searches(model):
    for options in {}, {"visits": 4}:
        check_player(goformer.load_player(model, **options), size=5)


def test_only_a_model_with_the_head_judges():
    with pytest.raises(ValueError, match="num_board_blocks"):
        GoFormerForCausalLM(GoFormerConfig(**SMALL, judges=True))
    with pytest.raises(ValueError, match="not learned to judge"):
        GoFormerForCausalLM(GoFormerConfig(**SMALL))(torch.tensor([[363]]), output_judgement=True)


def test_no_integers_are_reduced_by_scattering_since_mps_cannot():
    dtypes = []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function.__name__.startswith("scatter_reduce"):
                dtypes.append(args[0].dtype)
            return function(*args, **kwargs or {})

    model = GoFormerForCausalLM(GoFormerConfig(board_size=5, hidden_size=16, **HEAD))
    with Watch():
        model(**GoFormerCollator(board_size=5)([GAME]))
    assert len(dtypes) > 1 and set(dtypes) == {torch.float32}


def test_the_boards_targets_lie_where_each_move_is_predicted():
    game = replace(GAME, result="W+R", komi=6.5, rules=Rules.named("chinese"))
    batch = GoFormerCollator(board_size=5, augment=False, positions_per_game=3)(
        [labelled_row(game)]
    )
    studied = batch["studied"][0]
    assert studied.equal(batch["labels"][0].roll(-1) >= 0)
    names = "true_liberties", "teacher_ownership", "teacher_verdicts"
    targets = (batch[name][0][studied] for name in names)
    for count, (liberties, ownership, verdict) in enumerate(zip(*targets, strict=True)):
        stones, sign = game.upto(count).board().stones, game.moves[count].color.sign
        for point in np.ndindex(5, 5):
            free = sum(not stones[each] for each in flood(stones, point)[1])
            assert liberties[point] == (min(free, 4) if stones[point] else 0)
        assert ownership.sum(1).tolist() == [5 * sign, 0, 0, 0, 0]
        assert verdict.tolist() == [0.5 + 0.25 * sign, 10 * sign, -6.5 * sign]


def test_the_targets_turn_with_the_moves():
    torch.manual_seed(0)
    game = Game(size=5).play("B1", "pass", "pass")
    collator = GoFormerCollator(board_size=5, positions_per_game=2, mark=False)
    batch = collator([labelled_row(game)] * 40)
    assert batch["studied"].sum(1).tolist() == [2] * 40
    assert len(batch["input_ids"][:, 1].unique()) == 8
    for row, place in batch["studied"].nonzero().tolist():
        line, column = divmod(int(batch["input_ids"][row, 1]), 19)
        stones = batch["true_liberties"][row, place].nonzero().tolist()
        assert stones == ([[line - 14, column]] if place else [])
        if place:  # the stone is on the edge opposite the teacher's row
            assert batch["teacher_ownership"][row, place, 18 - line, 4 - column] != 0


def test_the_mark_stands_for_skill():
    torch.manual_seed(0)
    game, collator = Game(size=5).play("C3", "A1"), GoFormerCollator(board_size=5, mark_skill=True)

    def lessons(result, collator):
        """Who has `>`, and what each side learns."""
        batch = collator([labelled_row(replace(game, result=result))])
        ids, moves = batch["input_ids"][0].tolist(), batch["labels"][0] >= 0
        marked = list(Color)[ids.index(MARK_ID) - 1] if MARK_ID in ids else None
        targets = batch["teacher_probabilities"][0][moves]
        return marked, *("teacher" if t[PASS_ID] else "own" if t.any() else None for t in targets)

    assert lessons("B+R", collator) == ("B", "teacher", "own")
    assert lessons("W+R", collator) == ("W", "own", "teacher")
    assert lessons("W+R", GoFormerCollator(board_size=5)) == ("W", "teacher", "teacher")
    assert {lessons(None, collator) for _ in range(30)} == {
        (None, "teacher", "teacher"),
        ("B", "teacher", None),
        ("W", None, "teacher"),
    }


@pytest.mark.parametrize("example", [GAME, labelled_row(GAME)], ids=["plain", "labelled"])
def test_every_weight_gets_a_finite_gradient(model, example):
    """Training on several processes needs that."""
    model.train()(**GoFormerCollator(board_size=5, positions_per_game=9)([example])).loss.backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert model.board_head.board_out.weight.grad[1:].any() == (example is not GAME)


def test_a_new_head_changes_nothing_and_then_learns(labelled, tmp_path):
    torch.manual_seed(0)
    old = GoFormerForCausalLM(GoFormerConfig(**SMALL)).eval()
    overrides = ",".join(f"{name}={value}" for name, value in HEAD.items())
    grown = GoFormerRecipe(config_overrides=overrides).reshaped(old)
    assert load_policy(grown).replay(GAME) == pytest.approx(load_policy(old).replay(GAME), abs=1e-6)
    with pytest.raises(GoformerError, match="keeps its shape"):
        GoFormerRecipe(config_overrides="hidden_size=32").reshaped(old)

    old.save_pretrained(tmp_path / "old")
    options = {"init_from": str(tmp_path / "old"), "config_overrides": overrides, "use_cpu": True}
    options |= {"max_steps": 40, "learning_rate": 0.01, "per_device_train_batch_size": 2}
    goformer.train("goformer", labelled, tmp_path / "new", max_eval_games=2, **options)
    batch = GoFormerCollator(board_size=5, augment=False, positions_per_game=1)([GAME])
    moves = {name: batch[name] for name in ("input_ids", "labels")}
    before, after = (
        each(**batch).loss - each(**moves).loss
        for each in (grown, goformer.load_model(tmp_path / "new"))
    )
    assert after < 0.7 * before  # the board's share of the loss


def test_a_game_in_which_the_player_never_moved_teaches_nothing():
    model = GoFormerForCausalLM(GoFormerConfig(**SMALL, **HEAD)).train()
    collator = GoFormerCollator(board_size=5, positions_per_game=9, player="Ann")
    with TiledConvolutions():
        loss = model(**collator([replace(GAME.upto(1), white="Ann")])).loss
    loss.backward()
    assert loss == 0 and not any(weight.grad.any() for weight in model.parameters())


def test_the_mark_does_not_tell_a_board_head_who_won():
    torch.manual_seed(0)
    row = labelled_row(replace(Game(size=5).play("C3", "A1"), result="B+R"))
    batch = GoFormerCollator(board_size=5, positions_per_game=2)([row] * 40)
    places = {ids.index(MARK_ID) if MARK_ID in ids else None for ids in batch["input_ids"].tolist()}
    assert places == {1, 2, None}
