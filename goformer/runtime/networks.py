"""Running a network on a CPU and without torch: by onnxruntime, or by Winograd's method."""

import contextlib
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from goformer._support.files import replacing
from goformer._support.jobs import digest, files_digest
from goformer._support.own_files import own_files
from goformer._support.workers import available_cores
from goformer.bundled import read_config
from goformer.errors import ModelError, first_line
from goformer.features.replay import Arrays
from goformer.records import Game
from goformer.rules import Rules, pass_index
from goformer.runtime.devices import choose_device
from goformer.runtime.graph import Graph, Value
from goformer.runtime.running import Precision, Runner, checked

# The games on which int8's scales are measured: size, komi and rules.
_SAMPLE_GAMES = (
    (19, 7.5, "chinese"),
    (19, -30.5, "japanese"),
    (19, 40.5, "new-zealand"),
    (13, 0.5, "aga"),
    (9, 7, "chinese"),
    (9, 20.5, "japanese"),
    (9, -15.5, "tromp-taylor"),
)
_SAMPLES_A_GAME = 30
_GRAPHS_KEPT = 24


def read_weights(folder: Path) -> tuple[dict[str, Any], Arrays]:
    """A checkpoint's config and weights, without torch."""
    import ml_dtypes  # noqa: F401  (it gives numpy bfloat16)

    try:
        weights = load_file(folder / "model.safetensors")
    except (OSError, TypeError, SafetensorError) as error:
        raise ModelError(f"{folder} is damaged: {first_line(error)}") from None
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ModelError(f"{folder} is damaged: some of its weights are not finite")
    return read_config(folder), {name: array.astype(np.float32) for name, array in weights.items()}


@dataclass(frozen=True)
class OnnxNetwork:
    """The network in a checkpoint's folder or in a file, as a graph with an output `logits`."""

    path: Path
    write: Callable[[Graph, dict[str, Any], Arrays], dict[str, Value]]
    inputs: Callable[[Game, Sequence[int]], Arrays]
    read: Callable[[Path], tuple[dict[str, Any], Arrays]] = read_weights

    def runner(self, precision: Precision = "float32") -> Runner:
        """The graph is written once, and then kept in the Hugging Face cache.

        Its digest lies beside it, since onnxruntime cannot tell damaged weights from others.
        """
        if precision == "winograd":
            return self._winograd_runner()
        from huggingface_hub.constants import HF_ASSETS_CACHE

        cached = Path(HF_ASSETS_CACHE, "goformer", f"{self._digest()}-{precision}.onnx")
        check = cached.with_suffix(".digest")
        with contextlib.suppress(OSError, ModelError):
            if check.read_bytes() == digest(graph := cached.read_bytes()).encode():
                runner = self._start(graph)
                with contextlib.suppress(OSError):
                    cached.touch()
                return runner
        graph = self.graph(precision)
        runner = self._start(graph)
        for file, content in (cached, graph), (check, digest(graph).encode()):
            with contextlib.suppress(OSError), replacing(file) as scratch:
                scratch.write_bytes(content)
        with contextlib.suppress(OSError):
            _forget_old_graphs(cached.parent)
        return runner

    def graph(self, precision: Precision = "float32") -> bytes:
        config, weights = self.read(self.path)
        graph, outputs = self._written(Graph(), config, weights)
        if precision == "int8":
            if not graph.probes:
                raise ModelError(f"{self.path} has no layers that can run in int8")
            probes = {str(number): probe for number, probe in enumerate(graph.probes)}
            ranges = self._ranges(self._start(graph.finish(outputs | probes)), [*probes])
            graph, outputs = self._written(Graph(ranges), config, weights)
        return graph.finish(outputs)

    def _written(
        self, graph: Graph, config: dict[str, Any], weights: Arrays
    ) -> tuple[Graph, dict[str, Value]]:
        try:
            return graph, self.write(graph, config, weights)
        except KeyError as error:
            raise ModelError(f"{self.path} is damaged: it lacks {error.args[0]}") from None

    def _winograd_runner(self) -> Runner:
        from goformer.runtime.interpreter import Interpreter, can_run

        graph, outputs = self._written(Graph(), *self.read(self.path))
        if not all(map(can_run, graph.nodes_for(outputs))):
            raise ModelError(f"{self.path} has layers that cannot run with precision=winograd")
        with self._blaming_the_model():
            return self._guarded(Interpreter(graph, outputs, _threads()))

    def _ranges(self, run: Runner, probes: list[str]) -> list[np.ndarray]:
        """The largest values in its own games. Several moves a pass make them rough and cheap."""
        rng, seen = np.random.default_rng(0), []
        for size, komi, rules in _SAMPLE_GAMES:
            game = Game(size=size, komi=komi, rules=Rules.named(rules))
            for _ in range(_SAMPLES_A_GAME):
                seen.append(run(self.inputs(game, [len(game.moves)])))
                logits = seen[-1]["logits"].ravel()[: pass_index(size)]
                liked = np.argsort(-logits - rng.gumbel(size=len(logits)))
                for point in liked[: 1 + size**2 // (2 * _SAMPLES_A_GAME)].tolist():
                    game = game.play(point if game.board().is_legal(point) else "pass")
        return [np.max([outputs[probe] for outputs in seen], axis=0) for probe in probes]

    def _digest(self) -> str:
        """Changes with the weights, and with the code that writes the graph."""
        files = [self.path / "config.json", self.path / "model.safetensors"]
        code = inspect.getfile(self.write), inspect.getfile(self.read), inspect.getfile(Graph)
        sources = map(Path, (*code, __file__))
        beside = sorted(Path(inspect.getfile(self.write)).parent.glob("*_graph.py"))
        weights = [self.path] if self.path.is_file() else files
        return files_digest([*weights, *sources, *beside])

    def _start(self, graph: bytes) -> Runner:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # Left to itself, it pins a thread to every core of the machine, whatever our affinity.
        options.intra_op_num_threads = _threads()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with self._blaming_the_model():
            session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        names = [output.name for output in session.get_outputs()]
        return self._guarded(
            lambda inputs: dict(zip(names, session.run(None, inputs), strict=True))
        )

    def _guarded(self, unguarded: Runner) -> Runner:
        def run(inputs: Arrays) -> Arrays:
            with self._blaming_the_model():
                outputs = unguarded(inputs)
            return checked(outputs)

        return run

    @contextlib.contextmanager
    def _blaming_the_model(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(f"{self.path} is damaged or unusable: {first_line(error)}") from error


def _threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "")  # as for torch; workers set it to 1
    return (int(asked) if asked.isdecimal() else 0) or available_cores(physical=True)


def _forget_old_graphs(folder: Path) -> None:
    """Each round of `improve` brings another network."""
    graphs = own_files(folder, [r"[0-9a-f]+-[\w-]+\.onnx"])
    for graph in sorted(graphs, key=lambda file: file.stat().st_mtime)[:-_GRAPHS_KEPT]:
        graph.unlink()
        graph.with_suffix(".digest").unlink(missing_ok=True)


def is_cpu(device: str | None) -> bool:
    return choose_device(device) == "cpu"
