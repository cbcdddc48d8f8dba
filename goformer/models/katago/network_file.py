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
from goformer.features.katago import NUM_PLANES, NUM_SETTINGS

VERSIONS = range(8, 17)  # from the g170 run on; all take version 7 of the inputs
MAX_BYTES = 2**31
_GZIP = b"\x1f\x8b"
_WORD, _BINARY = re.compile(rb"\s*+(\S{1,200})"), re.compile(rb"\s*+@BIN@")
_HEADER = re.compile(rb"\s*+[!-~]{1,200}\s+(\d{1,4})\s+\d")
_ACTIVATIONS = {"ACTIVATION_RELU": "relu", "ACTIVATION_MISH": "mish"}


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
            f"{VERSIONS[0]} to {VERSIONS[-1]}, from the g170 run to the nested-bottleneck ones"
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

    def network(self) -> Network:
        config: dict[str, Any] = {"network_name": self._name, "network_version": self._version}
        self._skip(2)  # the numbers of inputs, which the first layers repeat
        config["lead_scale"] = [self._real() for _ in range(7)][3] if self._version >= 13 else 20.0
        if self._version >= 15:
            if self._integer():
                raise _Unreadable("networks that imitate human ranks are not supported")
            self._skip(7)
        self._skip(1)
        depth = self._integer()
        self._skip(11 if self._version >= 15 else 5)
        width = config["hidden_size"] = self._convolution("stem", NUM_PLANES, kernel=None)
        config["stem_kernel"] = self._weights["stem.weight"].shape[-1]
        self._linear("stem_settings", NUM_SETTINGS, width)
        config["blocks"] = self._blocks("blocks", depth, width)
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

    def _pooling(self, name: str, inputs: int, outputs: int, kernel: int) -> int:
        pooled = self._convolution(f"{name}.convolution", inputs, kernel)
        self._norm(f"{name}.norm", pooled)
        self._linear(f"{name}.to_bias", 3 * pooled, outputs)
        return pooled

    def _policy_head(self, width: int) -> dict[str, int]:
        self._skip(1)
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
        self._skip(1)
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
