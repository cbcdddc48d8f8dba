"""Tiny KataGo network files with random weights, and KataGo's own program reading them."""

import gzip
import shlex

import numpy as np

from goformer.players import GtpPlayer

SETTINGS = """
logAllGTPCommunication = false
logSearchInfo = false
logToStderr = false
rules = chinese
maxVisits = 8
numSearchThreads = 1
numEigenThreadsPerModel = 1
nnCacheSizePowerOfTwo = 10
nnMutexPoolSizePowerOfTwo = 8
rootPolicyOptimism = 0
ponderingEnabled = false
allowResignation = false
resignThreshold = -1
dynamicPlayoutDoublingAdvantageCapPerOppLead = 0
assumeMultipleStartingBlackMovesAreHandicap = false
"""


def write_network(path, version=8, seed=0, width=8, first_block="ordinary_block", human=False):
    """From version 11 on it has Mish and a nested bottleneck, and from 17 SiLU and attention."""
    rng, parts, as_text = np.random.default_rng(seed), [], ".txt" in path.name

    def words(*items):
        parts.append("".join(f"{item}\n" for item in items).encode())

    def floats(values):
        values = values.astype("<f4").ravel()
        words(*values) if as_text else parts.append(b"@BIN@" + values.tobytes() + b"\n")

    def convolution(kernel, inputs, outputs):
        words("conv", kernel, kernel, inputs, outputs, 1, 1)
        floats(rng.normal(0, 1.3 / kernel / inputs**0.5, (kernel, kernel, inputs, outputs)))

    def linear(inputs, outputs, bias=False):
        words("matmul", inputs, outputs)
        floats(rng.normal(0, 0.7 / inputs**0.5, (inputs, outputs)))
        if bias:
            words("bias", outputs)
            floats(rng.normal(0, 0.3, outputs))

    def activation():
        words("act", *["ACTIVATION_SILU" if version >= 17 else "ACTIVATION_MISH"] * (version >= 11))

    def norm(channels):
        has_scale = int(rng.integers(2))
        words("norm", channels, 0.001, has_scale, 1)
        for middle in 0, 1, *[1] * has_scale, 0:
            floats(middle + rng.uniform(-0.3, 0.3, channels))
        activation()

    def token_norm(channels):
        words("rms", channels, 1e-6)
        floats(rng.uniform(0.7, 1.3, channels))

    def transformer(channels, learned):
        words("transformer_attention_block", "attention", 4, 2, 4, 3, 1, int(learned))
        token_norm(channels)
        for inputs, outputs in (channels, 16), (channels, 8), (channels, 6), (12, channels):
            linear(inputs, outputs)
        words("rope", *((2, 2, 2) if learned else (100.0,)))
        if learned:
            floats(rng.normal(0, 0.5, 8))
        words("transformer_ffn_block", "ffn", channels, 5, 1)
        token_norm(channels)
        for inputs, outputs in (channels, 5), (channels, 5), (5, channels):
            linear(inputs, outputs)

    def block(kind, channels):
        is_nested, inner = kind == "nested_bottleneck_block", channels - 2
        words(kind, "block", *[2] * is_nested)
        norm(channels)
        convolution(1 if is_nested else 3, channels, inner)
        if is_nested and version >= 17:
            transformer(inner, learned=True)
        elif is_nested:
            block("gpool_block", inner)
            block("ordinary_block", inner)
        elif kind == "gpool_block":
            convolution(3, channels, 3)
            norm(3)
            linear(9, inner)
        norm(inner)
        convolution(1 if is_nested else 3, inner, channels)

    words("tiny", version, 22, 19, *[20, 20, 20, 15, 40, 0.25, 30] * (version >= 13))
    is_new = int(version >= 17)
    words(*[int(human), is_new, *[0] * 6] * (version >= 15), "trunk", 2 + 2 * is_new)
    words(width, width, 4, 4, 3, *[is_new, *[0] * 5] * (version >= 15))
    convolution(3 if version >= 11 else 5, 22, width)
    linear(19, width)
    if human:
        words("players", 192)
        for inputs, outputs in (192, 7), (7, 6):
            linear(inputs, outputs, bias=True)
            activation()
        linear(6, width)
    block(first_block, width)
    block("nested_bottleneck_block" if version >= 11 else "gpool_block", width)
    if is_new:
        transformer(width, learned=False)
        words("tip", width, 1e-6, seed % 2, 0)
        for middle in 1, 0:
            floats(middle + rng.uniform(-0.3, 0.3, width))
        activation()
    else:
        norm(width)

    policies = 4 if version >= 16 else 2 if version >= 12 else 1
    words("policy", *[policies, 0, 0, 0] * (version >= 17))
    convolution(1, width, 5)
    convolution(1, width, 4)
    norm(4)
    linear(12, 5)
    norm(5)
    convolution(1, 5, policies)
    if version >= 15:
        linear(12, 5, bias=True)
        activation()
    linear(5 if version >= 15 else 12, policies)

    words("value", *[0, 0, 0] * (version >= 17))
    convolution(1, width, 6)
    norm(6)
    linear(18, 7, bias=True)
    activation()
    linear(7, 3, bias=True)
    linear(7, 6 if version >= 9 else 4, bias=True)
    convolution(1, 6, 1)
    content = b"".join(parts)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def start_katago(program, network, folder, *more):
    config = folder / "gtp.cfg"
    config.write_text(SETTINGS)
    words = program, "gtp", "-model", str(network), "-config", str(config), *more
    return GtpPlayer(shlex.join(words), seconds=0.2)


def raw_output(katago, game, command="kata-raw-nn 0"):
    """One pass without symmetry: legal moves' probabilities, Black's win rate and lead, owners."""
    katago._show(game)
    words = katago.send(command).split()

    def after(key, count=1):
        if key not in words:  # a network that imitates people is asked for no lead
            return np.full(count, np.nan)
        start = words.index(key) + 1
        return np.nan_to_num(np.array(words[start : start + count], float))

    points = game.size**2
    return (
        np.append(after("policy", points), after("policyPass")),
        (after("whiteLoss") + after("noResult") / 2).item(),
        -after("whiteLead").item(),
        -after("whiteOwnership", points).reshape(game.size, game.size),
    )
