"""Reading KataGo's network files, without torch.

A file, often gzipped, is a list of words: its name, its version, and then each layer's name, sizes
and weights in the order of the network. Weights are words too, or `@BIN@` and little-endian floats.
"""

import gzip
import math
import re
import zlib
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from goformer.errors import ModelError
from goformer.features import human_ranks
from goformer.features.katago import NUM_PLANES, NUM_SETTINGS

VERSIONS = range(8, 18)  # from the g170 run on; all take version 7 of the inputs
MAX_BYTES = 2**31
_GZIP = b"\x1f\x8b"
_WORD, _BINARY = re.compile(rb"\s*+(\S{1,200})"), re.compile(rb"\s*+@BIN@")
_HEADER = re.compile(rb"\s*+[!-~]{1,200}\s+(\d{1,4})\s+\d")
_ACTIVATIONS = {"ACTIVATION_RELU": "relu", "ACTIVATION_MISH": "mish", "ACTIVATION_SILU": "silu"}


class Network(NamedTuple):
    config: dict[str, Any]  # the arguments of `KataGoConfig`
    weights: dict[str, np.ndarray]  # by their names in `KataGoModel`


def read_network(path: Path) -> Network:
    try:
        with _opened(path) as stream:
            content = bytearray(stream.read(1000))
            _check_header(path, content)
            while piece := stream.read(2**24):
                content += piece
                if len(content) > MAX_BYTES:
                    raise ModelError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB")
        return _Reader(content).network()
    except EOFError:
        raise ModelError(f"{path} is cut short: download it again") from None
    except gzip.BadGzipFile as error:
        raise ModelError(f"{path} is damaged: {error}") from None
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    except (zlib.error, _Unreadable) as error:
        raise ModelError(f"{path} cannot be read as a KataGo network: {error}") from None


def read_header(path: Path) -> dict[str, Any]:
    """The settings that decide the inputs, without the weights. A fault is `read_network`'s."""
    try:
        with _opened(path) as stream:
            return _Reader(bytearray(stream.read(1000))).header()
    except (OSError, EOFError, zlib.error, _Unreadable):
        return {}


def network_name(path: Path) -> str | None:
    """The name in the file's header, if it begins as a network does."""
    try:
        with _opened(path) as stream:
            start = stream.read(1000)
    except (OSError, EOFError, zlib.error):
        return None
    return start.split()[0].decode() if _HEADER.match(start) else None


def _opened(path: Path) -> BufferedIOBase:
    """A browser may unpack a download, or rename it, so its suffix tells nothing."""
    with path.open("rb") as stream:
        is_packed = stream.read(len(_GZIP)) == _GZIP
    return gzip.open(path) if is_packed else path.open("rb")


def _check_header(path: Path, start: bytearray) -> None:
    if not start:
        raise ModelError(f"{path} is empty")
    if not (header := _HEADER.match(start)):
        raise ModelError(f"{path} is not a KataGo network")
    if (version := int(header[1])) not in VERSIONS:
        raise ModelError(
            f"{path} is a KataGo network of version {version}; goformer reads versions "
            f"{VERSIONS[0]} to {VERSIONS[-1]}, from the g170 run to the transformers"
        )


class _Unreadable(Exception):
    pass


class _Reader:
    """Each layer's method checks its inputs against the layer before, and returns its outputs."""

    def __init__(self, content: bytearray) -> None:
        self._content, self._offset = content, 0
        self._weights: dict[str, np.ndarray] = {}
        self._activations: set[str] = set()
        self._name, self._version = self._word(), self._integer()

    def header(self) -> dict[str, Any]:
        config: dict[str, Any] = {"network_name": self._name, "network_version": self._version}
        self._skip(2)  # the numbers of inputs, which the first layers repeat
        config["lead_scale"] = [self._real() for _ in range(7)][3] if self._version >= 13 else 20.0
        if self._version >= 15:
            if (players := self._integer()) > 1:
                raise _Unreadable(f"version {players} of the inputs about players is not supported")
            config |= {"rank_sizes": bool(players), "area_with_suicide": bool(self._integer())}
            for _ in range(6):  # kept for options that do not exist yet
                self._integer(0)
        return config

    def network(self) -> Network:
        config = self.header()
        self._skip(1)
        depth = self._integer()
        self._skip(5)
        has_tip_norm = self._version >= 15 and self._integer()
        self._skip(5 if self._version >= 15 else 0)
        width = config["hidden_size"] = self._convolution("stem", NUM_PLANES, kernel=None)
        config["stem_kernel"] = self._weights["stem.weight"].shape[-1]
        self._linear("stem_settings", NUM_SETTINGS, width)
        config["rank_sizes"] = self._players(width) if config.get("rank_sizes") else None
        config["blocks"] = self._blocks("blocks", depth, width)
        if has_tip_norm:
            config |= self._tip_norm(width)
        else:
            self._norm("norm", width)
        config |= self._policy_head(width) | self._value_head(width)
        if len(self._activations) > 1:
            raise _Unreadable("its layers mix activations")
        return Network(
            config | {"hidden_act": min(self._activations, default="relu")}, self._weights
        )

    def _blocks(self, name: str, count: int, width: int, nested: bool = False) -> list[Any]:
        blocks = []
        for number in range(count):
            kind, _, at = self._word(), self._word(), f"{name}.{number}"
            is_bottleneck = kind == "nested_bottleneck_block" and not nested
            if kind in _TOKEN_BLOCKS:
                blocks.append(_TOKEN_BLOCKS[kind](self, at, width))
                continue
            if not is_bottleneck and kind not in ("ordinary_block", "gpool_block"):
                raise _Unreadable(f"blocks of kind {kind[:40]!r} are not supported")
            depth, kernel = (self._integer(), 1) if is_bottleneck else (0, 3)
            self._norm(f"{at}.first_norm", width)
            inner = self._convolution(f"{at}.first", width, kernel)
            block: dict[str, Any] = {"inner_size": inner}
            if is_bottleneck:
                block["blocks"] = self._blocks(f"{at}.blocks", depth, inner, nested=True)
            elif kind == "gpool_block":
                block["pooled_size"] = self._pooling(f"{at}.pooling", width, inner, 3)
            self._norm(f"{at}.second_norm", inner)
            self._convolution(f"{at}.second", inner, kernel, width)
            blocks.append(block)
        return blocks

    def _attention(self, name: str, width: int) -> dict[str, Any]:
        heads, key_heads, key_size, value_size, rotates, has_learned = (
            self._integer() for _ in range(6)
        )
        if not (heads and key_heads and key_size) or heads % key_heads or key_size % 2:
            raise _Unreadable("its attention's heads do not fit one another")
        epsilon = self._token_norm(f"{name}.norm", width)
        for layer, count in ("first", heads), ("key", key_heads):
            self._linear(f"{name}.{layer}", width, count * key_size)
            # The channels that turn together are neighbours in the file, and apart in our model.
            pairs = self._weights[f"{name}.{layer}.weight"].reshape(count, -1, 2, width)
            self._weights[f"{name}.{layer}.weight"] = pairs.swapaxes(1, 2).reshape(-1, width)
        self._linear(f"{name}.value", width, key_heads * value_size)
        self._linear(f"{name}.second", heads * value_size, width)
        turns = self._weights[f"{name}.turns"] = np.zeros((key_heads, key_size // 2, 2), np.float32)
        self._skip(bool(rotates))
        if rotates and has_learned:
            turns[:] = self._floats(*map(self._integer, turns.shape))
        elif rotates:  # half of the pairs follow the row, and the rest the column
            rates, half = self._real() ** (-4 * np.arange(key_size // 2) / key_size), key_size // 4
            turns[:, :half, 1], turns[:, half:, 0] = rates[:half], rates[: len(rates) - half]
        sizes = {"key_heads": key_heads, "key_size": key_size, "value_size": value_size}
        return {"epsilon": epsilon, "heads": heads, **sizes}

    def _feed_forward(self, name: str, width: int) -> dict[str, Any]:
        _, inner, is_gated = self._integer(width), self._integer(), self._integer()
        if not is_gated:  # nor by KataGo's own program
            raise _Unreadable("feed-forward blocks without a gate are not supported")
        epsilon = self._token_norm(f"{name}.norm", width)
        for layer in "first", "gate":
            self._linear(f"{name}.{layer}", width, inner)
        self._linear(f"{name}.second", inner, width)
        return {"epsilon": epsilon, "gated_size": inner}

    def _token_norm(self, name: str, width: int) -> float:
        """Returns its epsilon."""
        self._skip(1)
        _, epsilon = self._integer(width), self._real()
        self._weights[f"{name}.weight"] = self._floats(width).copy()
        return epsilon

    def _tip_norm(self, width: int) -> dict[str, Any]:
        self._skip(1)
        _, epsilon, is_spatial = self._integer(width), self._real(), self._integer()
        self._integer(0)  # groups of channels
        for part in "weight", "bias":
            self._weights[f"norm.{part}"] = self._floats(width).copy()
        self._activation()
        return {"tip_norm": "board" if is_spatial else "point", "tip_epsilon": epsilon}

    def _players(self, width: int) -> list[int]:
        self._skip(1)
        sizes = [self._integer(human_ranks.NUM_INPUTS)]
        for layer in 0, 2:
            sizes.append(self._linear(f"stem_players.{layer}", sizes[-1], bias=True))
            self._activation()
        self._linear("stem_players.4", sizes[-1], width)
        return sizes[1:]

    def _pooling(self, name: str, inputs: int, outputs: int, kernel: int) -> int:
        pooled = self._convolution(f"{name}.convolution", inputs, kernel)
        self._norm(f"{name}.norm", pooled)
        self._linear(f"{name}.to_bias", 3 * pooled, outputs)
        return pooled

    def _policy_head(self, width: int) -> dict[str, int]:
        self._skip(5 if self._version >= 17 else 1)
        inner = self._convolution("policy.first", width, 1)
        pooled = self._pooling("policy.pooling", width, inner, 1)
        self._norm("policy.norm", inner)
        self._convolution("policy.policy_out", inner, 1)
        if self._version >= 15:
            self._linear("policy.pass_hidden", 3 * pooled, inner, bias=True)
            self._activation()
        self._linear("policy.pass_out", inner if self._version >= 15 else 3 * pooled)
        self._keep_rows(slice(1), "policy.policy_out.weight", "policy.pass_out.weight")
        return {"policy_size": inner, "policy_pooled_size": pooled}

    def _value_head(self, width: int) -> dict[str, int]:
        self._skip(4 if self._version >= 17 else 1)
        inner = self._convolution("value.first", width, 1)
        self._norm("value.norm", inner)
        hidden = self._linear("value.hidden", 3 * inner, bias=True)
        self._activation()
        self._linear("value.result_out", hidden, 3, bias=True)
        self._linear("value.lead_out", hidden, 6 if self._version >= 9 else 4, bias=True)
        self._keep_rows(slice(2, 3), "value.lead_out.weight", "value.lead_out.bias")
        self._convolution("value.ownership_out", inner, 1, 1)
        return {"value_size": inner, "value_hidden_size": hidden}

    def _keep_rows(self, rows: slice, *names: str) -> None:
        """The other outputs only steer KataGo's own search."""
        for name in names:
            self._weights[name] = self._weights[name][rows]

    def _convolution(
        self, name: str, inputs: int, kernel: int | None, outputs: int | None = None
    ) -> int:
        self._skip(1)
        rows = self._integer(kernel)
        shape = rows, self._integer(rows), self._integer(inputs), self._integer(outputs)
        for _ in range(2):  # dilations
            self._integer(1)
        self._weights[f"{name}.weight"] = self._floats(*shape).transpose(3, 2, 0, 1).copy()
        return shape[-1]

    def _linear(
        self, name: str, inputs: int, outputs: int | None = None, bias: bool = False
    ) -> int:
        self._skip(1)
        inputs, outputs = self._integer(inputs), self._integer(outputs)
        self._weights[f"{name}.weight"] = self._floats(inputs, outputs).T.copy()
        if bias:
            self._skip(1)
            self._weights[f"{name}.bias"] = self._floats(self._integer(outputs)).copy()
        return outputs

    def _norm(self, name: str, width: int) -> None:
        """A batch norm, with its statistics folded in, and the activation after it."""
        self._skip(1)
        self._integer(width)
        epsilon, has_scale, has_bias = self._real(), self._integer(), self._integer()
        mean, variance = self._floats(width), self._floats(width)
        scale = (self._floats(width) if has_scale else 1) / np.sqrt(variance + epsilon)
        self._weights[f"{name}.weight"] = scale
        self._weights[f"{name}.bias"] = (self._floats(width) if has_bias else 0) - scale * mean
        self._activation()

    def _activation(self) -> None:
        self._skip(1)
        if self._version >= 11:
            if (kind := self._word()) not in _ACTIVATIONS:
                raise _Unreadable(f"the activation {kind[:40]!r} is not supported")
            self._activations.add(_ACTIVATIONS[kind])

    def _floats(self, *shape: int) -> np.ndarray:
        count = math.prod(shape)
        if mark := _BINARY.match(self._content, self._offset):
            self._offset = mark.end() + 4 * count
            if self._offset > len(self._content):
                raise EOFError
            values = np.frombuffer(self._content, "<f4", count, mark.end())
        else:
            values = np.array([self._real() for _ in range(count)], np.float32)
        if not np.isfinite(values).all():
            raise _Unreadable("some of its weights are not finite")
        return values.reshape(shape)

    def _word(self) -> str:
        if not (word := _WORD.match(self._content, self._offset)):
            raise EOFError
        self._offset = word.end()
        return word[1].decode(errors="replace")

    def _skip(self, words: int) -> None:
        for _ in range(words):
            self._word()

    def _integer(self, expected: int | None = None) -> int:
        word = self._word()
        if not word.isdecimal() or expected not in (None, int(word)):
            wanted = "a size" if expected is None else expected
            raise _Unreadable(f"it has {word[:20]!r} before byte {self._offset}, not {wanted}")
        return int(word)

    def _real(self) -> float:
        word = self._word()
        try:
            return float(word)
        except ValueError:
            raise _Unreadable(f"{word[:20]!r} before byte {self._offset} is no number") from None


_TOKEN_BLOCKS = {
    "transformer_attention_block": _Reader._attention,
    "transformer_ffn_block": _Reader._feed_forward,
}
