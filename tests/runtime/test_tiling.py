import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch import nn

from goformer.runtime.tiling import TiledConvolutions


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def is_tiled(result):
    return type(result.grad_fn).__name__ == "_ConvolutionBackward"


@settings(max_examples=30, deadline=None)
@example(boards=13, size=19, inputs=29, outputs=64, bias=True, is_first=False)
@given(
    boards=st.integers(1, 14),
    size=st.integers(1, 19),
    inputs=st.integers(1, 40),
    outputs=st.sampled_from([16, 32, 48]),
    bias=st.booleans(),
    is_first=st.booleans(),
)
def test_values_and_gradients_are_those_of_torch(boards, size, inputs, outputs, bias, is_first):
    torch.manual_seed(size)
    layer = nn.Conv2d(inputs, outputs, 3, padding=1, bias=bias)
    planes = torch.randn(boards, inputs, size, size, requires_grad=not is_first)
    gradient = torch.randn(boards, outputs, size, size)
    sources = [*layer.parameters(), *([] if is_first else [planes])]
    plain = layer(planes)
    with TiledConvolutions():
        tiled = layer(planes)
    assert is_tiled(tiled) and not is_tiled(plain)
    found, expected = ([y, *torch.autograd.grad(y, sources, gradient)] for y in (tiled, plain))
    for one, other in zip(found, expected, strict=True):
        torch.testing.assert_close(one, other, rtol=0, atol=1e-4 * other.abs().max().item())


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"kernel_size": 5}, (2, 16, 7, 7)),
        ({"padding": 0}, (2, 16, 7, 7)),
        ({"padding": "same"}, (2, 16, 7, 7)),
        ({"stride": 2}, (2, 16, 7, 7)),
        ({"groups": 2}, (2, 16, 7, 7)),
        ({"out_channels": 20}, (2, 16, 7, 7)),
        ({"dtype": torch.float64}, (2, 16, 7, 7)),
        ({}, (2, 16, 7, 9)),
        ({}, (16, 16, 16)),
    ],
)
def test_other_convolutions_are_left_to_torch(options, shape):
    usual = {"in_channels": 16, "out_channels": 16, "kernel_size": 3, "padding": 1}
    layer = nn.Conv2d(**usual | options)
    planes = torch.randn(shape, dtype=layer.weight.dtype)
    with TiledConvolutions():
        found = layer(planes)
    assert torch.equal(found, layer(planes))
