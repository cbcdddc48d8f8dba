"""Starting GoFormer's board head from the weights of a `darkforest-plus`.

All layers but the first are copied. That one reads planes that take the rules to make, such as
ladders, so the head's own is fitted to give the nearest answers from what GoFormer makes out.
"""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from goformer.errors import GoformerError
from goformer.features.darkforest_plus import plus_inputs
from goformer.features.shapes import classes_of, with_middle
from goformer.models.goformer.board_head import GoFormerBoardHead
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.regions import shapes_of, windows_of
from goformer.models.goformer.sight import GAIN
from goformer.records import Game

_GAMES, _POSITIONS_A_GAME = 100, 8
_FIRST_LOOK_WEIGHT = 0.15
_RIDGE = 1e-4


@torch.no_grad()
def graft(model: Any, donor: Any, games: Iterable[Game]) -> None:
    """Replaces the head of `model`, all but its sight. `games` are a sample to fit it on."""
    if not getattr(model, "board_head", None):
        raise GoformerError("--board_from needs --init_from a GoFormer that has a board head")
    config, sight = model.config, model.board_head.sight
    config.num_board_blocks, config.board_width = len(donor.blocks), donor.config.hidden_size
    config.outlet_size, config.first_look_weight = donor.config.head_size, _FIRST_LOOK_WEIGHT
    head = GoFormerBoardHead(config)
    head.apply(model._init_weights)
    head.sight, model.board_head = sight, head.to(model.device)
    _copy(head, donor)
    _fit_stem(model, donor, list(itertools.islice(games, _GAMES)))


def _copy(head: Any, donor: Any) -> None:
    for block, given in zip(head.blocks, donor.blocks, strict=True):
        block.load_state_dict(given.state_dict(), strict=False)
        if block.pools:
            block.region_out.weight.zero_()
    boards = torch.cartesian_prod(*[torch.arange(3)] * 9).view(-1, 3, 3)
    windows = torch.stack(windows_of(boards), dim=-1).numpy()
    shapes = with_middle(boards, torch.from_numpy(classes_of(windows)))
    head.shapes.weight[shapes_of(boards)] = (
        donor.stem_shapes.weight[shapes].to(head.shapes.weight) / GAIN
    )
    for silent in head.context, head.board_out:
        silent.weight.zero_()

    head.outlet.load_state_dict({"weight": donor.head.weight.flatten(1), "bias": donor.head.bias})
    units, pooled = donor.summary.out_features, donor.config.hidden_size + donor.config.head_size
    if units > head.summary.out_features:
        raise GoformerError("--board_from needs a model whose head_size is at most its hidden_size")
    head.summary.weight[:units] = 0
    head.summary.weight[:units, :pooled] = donor.summary.weight[:, :pooled]
    head.summary.bias[:units] = donor.summary.bias
    head.board_out.weight[:, :units] = donor.board_out.weight
    head.points_out.weight[:] = donor.points_out.weight.flatten(1)
    for layer, given in (head.points_out, donor.points_out), (head.board_out, donor.board_out):
        layer.bias[:] = given.bias
        for values in layer.weight, layer.bias:
            values[0] *= (1 - _FIRST_LOOK_WEIGHT) / GAIN  # the first output is a move's logit


def _fit_stem(model: Any, donor: Any, games: Sequence[Game]) -> None:
    """By least squares. Komi and rules are in no token, so their mean effect joins the bias."""
    head, read = model.board_head, list[Tensor]()
    terms = head.stem.weight[0].numel() + 1
    products = torch.zeros(terms, terms + head.stem.out_channels, dtype=torch.float64)
    settings = []
    with head.stem.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].cpu())):
        for game in games:
            counts = np.unique(np.linspace(0, len(game.moves) - 1, _POSITIONS_A_GAME).astype(int))
            ids, places = encode(game, None)
            tokens = torch.from_numpy(ids)[None].to(model.device)
            studied = torch.zeros_like(tokens, dtype=torch.bool)
            studied[0, places[counts] - 1] = True
            model(tokens, studied=studied, use_cache=False)
            true = plus_inputs(game, counts.tolist())
            settings.append(torch.from_numpy(true["settings"]))
            patches = functional.pad(
                functional.unfold(read.pop(), 3, padding=1), (0, 0, 0, 1), value=1
            )
            wanted = donor.stem(torch.from_numpy(true["planes"]).float()).flatten(2)
            products += (patches @ torch.cat([patches, wanted], dim=1).mT).sum(0)
    own, wanted = products.tensor_split([terms], dim=1)
    fitted = torch.linalg.solve(own + _RIDGE * own[-1, -1] * torch.eye(terms), wanted)
    usual = torch.cat(settings).mean(0)
    head.stem.weight[:] = fitted[:-1].T.view_as(head.stem.weight)
    head.stem.bias[:] = fitted[-1] + donor.stem_settings(usual)
    units = donor.summary.out_features
    head.summary.bias[:units] += (donor.summary.weight[:, -len(usual) :] @ usual).to(model.device)
