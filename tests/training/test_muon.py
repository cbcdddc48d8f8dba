from copy import deepcopy

import pytest
import torch

from goformer.models.loading import register_models
from goformer.training.muon import Muon, orthogonalize
from goformer.training.run import recipe_class


def test_orthogonalizing_keeps_the_directions_and_levels_the_singular_values():
    torch.manual_seed(0)
    matrices = torch.randn(2, 30, 10)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    middle = left.mT @ orthogonalize(matrices) @ right.mT
    torch.testing.assert_close(middle, torch.eye(10).expand(2, -1, -1), atol=0.35, rtol=0)


def test_a_scaler_skips_overflows_and_does_not_change_other_steps():
    torch.manual_seed(0)
    plain, inputs = torch.nn.Linear(8, 8), torch.randn(4, 8)
    scaled, scaler = deepcopy(plain), torch.amp.GradScaler("cpu", growth_interval=1)
    optimizer, scaled_optimizer = (Muon(model, 0.1, 0.1, fused=True) for model in (plain, scaled))
    for factor in 1, 1e38, 1, 1:
        scaled.zero_grad()
        scaler.scale(factor * scaled(inputs).square().mean()).backward()
        scaler.step(scaled_optimizer)
        scaler.update()
        if factor == 1:
            plain.zero_grad()
            plain(inputs).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(scaled.state_dict(), plain.state_dict())


@pytest.mark.parametrize(
    ("recipe", "options", "hidden", "output"),
    [
        ("goformer", {}, "mlp_out", "token_out"),
        ("goformer", {"model_type": "gpt2"}, "c_fc", "lm_head"),
        ("darkforest", {"config_overrides": "num_moves=5"}, "convolution", "policy_out"),
        ("darkforest-plus", {}, "summary", "board_out"),
    ],
)
def test_output_layers_are_left_to_adamw(recipe, options, hidden, output):
    register_models()
    model = recipe_class(recipe)(**options).new_model(5)
    matrices = set(Muon(model, 0.1, 0).param_groups[1]["params"])
    layers = {name.rpartition(".")[2]: layer for name, layer in model.named_modules()}
    assert layers[hidden].weight in matrices and layers[output].weight not in matrices


def test_whitened_steps_move_the_outputs_less_where_inputs_share_a_mean():
    """Such shifts are what silences a ReLU. The targets are noise, so every shift is harm."""
    shifts = []
    for whitens in False, True:
        torch.manual_seed(0)
        layer, means = torch.nn.Linear(40, 8, bias=False), []
        optimizer = Muon(layer, 0.002, 0, whitened_layers=[""] * whitens)
        for inputs, pulls in zip(
            torch.randn(120, 16, 40) + 3, torch.randn(120, 16, 8), strict=True
        ):
            (layer(inputs) * pulls).mean().backward()
            optimizer.step()
            means.append(layer.weight.detach().sum(1))
        shifts.append(torch.stack(means).diff(dim=0)[20:].norm())
    assert shifts[1] < shifts[0] / 2
