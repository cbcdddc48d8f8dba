import numpy as np
import pytest
import slow_rules
import torch
from helpers import games, position, random_game
from hypothesis import given

from goformer import Board, Move, PatternCollator, PatternConfig, PatternModel
from goformer.features.shapes import NUM_SHAPES, diagram_of, matching, shape_classes
from goformer.rules import to_index, to_vertex, transform
from goformer.search import FEATURES, PlayoutPolicy
from goformer.search.playouts import flat_policy

RNG = np.random.default_rng(0)
SHAPES, CONTEXTS = RNG.normal(size=NUM_SHAPES), RNG.normal(size=len(FEATURES))
CONTEXTS[-2:] = -0.7, -1.5
POLICY = PlayoutPolicy(SHAPES, CONTEXTS)


def names(bits):
    return {name for bit, name in enumerate(FEATURES) if bits >> bit & 1}


def test_the_number_of_shapes():
    classes = shape_classes()[0]
    assert ((classes >= 0).sum(), len(set(classes[classes >= 0]))) == (7641, 1107)


@given(games(sizes=(5, 9), max_moves=90))
def test_shapes_and_tactics_agree_with_the_slow_rules(game):
    board, size = game.board(), game.size
    seen, stones, sign = flat_policy().features(board), slow_rules.as_dict(board), board.turn.sign
    padded = np.pad(np.array([".", "X", "O"])[board.stones * sign], 1, constant_values="#")
    for point in np.flatnonzero(seen.shapes >= 0).tolist():
        around = padded[point // size :, point % size :][:3, :3]
        turned = {" ".join(map("".join, transform(around, symmetry))) for symmetry in range(8)}
        assert diagram_of(seen.shapes[point]) in turned

        after = slow_rules.after(stones, point, sign, size)
        found, captures = names(seen.contexts[point]), len(after) <= len(stones)
        is_self_atari = (
            not captures and len(slow_rules.chain_and_liberties(after, point, size)[1]) == 1
        )
        friends = [p for p in slow_rules.neighbours(point, size) if stones.get(p) == sign]
        extends = any(
            slow_rules.chain_and_liberties(stones, p, size)[1] == {point} for p in friends
        )
        assert ("capture" in found) == captures
        assert bool(found & {"self_atari", "self_atari_group"}) == is_self_atari
        assert ("extend" in found) == (extends and not is_self_atari)


@pytest.mark.parametrize(
    ("diagram", "last", "move", "expected"),
    [
        ("..... ..O.. .OX.. ..... .....", "C2", "D3", {"extend", "extend_now"}),
        ("..... ..OO. .OX.. ..... .....", "C2", "D3", {"extend_now", "extend_short"}),
        ("..... ..X.. .X.X. ..... .....", "C3", "C2", {"capture", "capture_last", "beside_last"}),
        ("OX... .XO.. .O... ..... .....", "C5", "A4", {"capture_to_rescue"}),
        ("..... ..X.. .X... ..... .....", "C3", "D3", {"atari_last"}),
        ("..... ..O.. ..X.. ..... .....", "B3", "D3", {"defend"}),
        ("....O OOOOO ..... ..... .....", "A5", "C5", {"vital_point"}),
    ],
)
def test_context_of_the_last_move(diagram, last, move, expected):
    board = position(diagram, "W").play(last).board()
    assert expected <= names(flat_policy().features(board).contexts[to_index(move, 5)])


@pytest.mark.parametrize("moves", [10, 45, 70])
def test_draws_follow_the_softmax(moves):
    board = random_game(7, moves, seed=moves).board()
    seen, draws = POLICY.features(board), 40_000
    bits = seen.contexts[:, None] >> np.arange(len(FEATURES)) & 1
    weights = np.exp(SHAPES[seen.shapes] + bits @ CONTEXTS) * (seen.shapes >= 0)
    expected = weights / weights.sum()
    assert seen.probabilities == pytest.approx(expected, abs=1e-3)
    counts = np.bincount(POLICY.sample(board, draws, seed=0, play=False), minlength=49)
    assert (np.abs(counts - draws * expected) <= 4.5 * np.sqrt(draws * expected) + 0.5).all()


def test_weights_kept_up_to_date_equal_those_made_afresh():
    from goformer.search import learning_kernel

    for seed in range(5):
        board, index = Board(7), np.empty(1, np.int64)
        worker, kept = POLICY._worker_at(board, seed), POLICY.features(board)
        for _ in range(110):
            learning_kernel.draw_moves(worker, POLICY._record, index, True)
            board.replay([Move(board.turn, int(index[0]))])
            learning_kernel.describe_moves(worker, POLICY._record, *kept)
            assert all((a == b).all() for a, b in zip(kept, POLICY.features(board), strict=True))


@given(games(sizes=(5, 9), max_moves=50))
def test_symmetries_and_colours_share_weights(game):
    from dataclasses import replace

    swapped = replace(
        game.transformed(6),
        moves=tuple(Move(c.opponent, p) for c, p in game.transformed(6).moves),
        setup_black=(),
        setup_white=game.transformed(6).setup_black,
        to_play=game.turn.opponent,
    )
    ours, theirs = (POLICY.features(g.board()).probabilities for g in (game, swapped))
    assert transform(ours.reshape(game.size, -1), 6).ravel() == pytest.approx(theirs)


def test_playouts_keep_their_eyes_and_count_by_area():
    board = position(".XO.O XXOOO .XO.O XXOOO .XO.O").board()
    result = PlayoutPolicy().run(board, 20, seed=0)
    assert (result.ownership == board.ownership()).all() and set(result.leads) == {-5}


def test_wildcard_diagrams():
    board = position("..... .XOX. ..... ..... .....").board()
    shapes = flat_policy().features(board).shapes
    assert [
        to_vertex(p, 5) for p in np.flatnonzero(matching("XOX ... ???")[shapes] & (shapes >= 0))
    ] == [*("C5", "C3")]
    weights = PatternModel.handwritten().shape_weights
    assert weights[matching("XOX ... ...")].min() > 0 > weights[matching(".X. X.. ...")].max()


def test_the_model_and_the_compiled_policy_agree():
    model = PatternModel(PatternConfig())
    model.load_state_dict(
        {"shape_weights": torch.tensor(SHAPES), "context_weights": torch.tensor(CONTEXTS)}
    )
    game = random_game(7, 40, seed=1)
    batch = PatternCollator(positions_per_game=40)([game])
    chances = model(**batch).logits.softmax(1)[0].detach().numpy()
    assert chances == pytest.approx(
        model.playout_policy().features(Board(7)).probabilities, abs=1e-4
    )


def test_gradients_are_those_of_the_log_probability_of_the_playout():
    shapes, contexts = (torch.tensor(w, requires_grad=True) for w in (SHAPES, CONTEXTS))
    board, log_probability = Board(4), 0
    for point in POLICY.sample(board, 3 * 16 + 20, seed=3).tolist():
        if [move.point for move in board.moves[-2:]] == [16, 16]:
            break
        if point < 16 and board.turn == "W":
            seen = POLICY.features(board)
            bits = torch.tensor(seen.contexts[:, None] >> np.arange(len(FEATURES)) & 1).double()
            logits = shapes[seen.shapes] + bits @ contexts - 1e9 * torch.tensor(seen.shapes < 0)
            log_probability += logits.log_softmax(0)[point]
        board.replay([Move(board.turn, point)])
    expected = torch.cat(torch.autograd.grad(log_probability, [shapes, contexts])).numpy()
    leads, gradients = POLICY.gradients(Board(4), 1, seed=3)
    assert gradients[0, 1] == pytest.approx(expected, abs=2e-3)
    assert leads[0] == board.score()
