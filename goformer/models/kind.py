"""What the package must know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from goformer._support.downloads import Download
from goformer._support.files import StrPath
from goformer.errors import ModelError

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.policy import Policy
    from goformer.models.recipe import Recipe
    from goformer.records import Game

_PLAYING_EXAMPLE = """from goformer import Game, load_player

player = load_player({name})
print(player.suggest(Game(size={size}).play("{move}"))[:3])"""


class Attribution(NamedTuple):
    """Whose a network is, for a card."""

    credits: tuple[str, ...] = ()
    license: str = "unknown"  # a Hub licence id


class ModelKind(ABC):
    """Subclass this, and pass an instance to `register_kind`, to add a kind of model.

    Only `name` and `model_class` are needed. Override `policy` and the kind plays, `recipe` and it
    trains. Every kind is asked about every MODEL, so import torch inside the methods alone.

    Attributes:
        name: the `model_type` of its config, and the name of its recipe.
        title: its name in a sentence, if that differs.
        player_options: its own options of a PLAYER, each with its type: `int`, `float`, `bool`,
            `str` or a `Literal` of strings.
        file_suffixes: a file whose name ends in one of these is a MODEL; see `read_file`.
        downloads: the files for `read_file` that are MODELs by name, and fetched when named.
        offered: whether its bundled checkpoints are on the page and in reviews, unasked.
        page_playouts: the search that the page proposes for them.
        scored_on: the attribute of a game that `evaluate` needs.
        metric_names: what a card calls the metrics of `score`.
        summary, limits: the first and the last paragraph of a card.
        task: a card's `pipeline_tag`.
        example: a card's code, with `{name}`, `{size}` and `{move}` to fill in.
    """

    name: ClassVar[str]
    title: ClassVar[str] = ""
    player_options: ClassVar[Mapping[str, Any]] = {}
    file_suffixes: ClassVar[tuple[str, ...]] = ()
    downloads: ClassVar[Mapping[str, Download]] = {}
    offered: ClassVar[bool] = True
    page_playouts: ClassVar[int] = 0
    scored_on: ClassVar[str] = "moves"
    metric_names: ClassVar[Mapping[str, str]] = {}
    summary: ClassVar[str] = "A model for the game of Go."
    limits: ClassVar[str] = "None are recorded."
    task: ClassVar[str] = "other"
    example: ClassVar[str] = _PLAYING_EXAMPLE

    @abstractmethod
    def model_class(self) -> "type[PreTrainedModel]":
        """The network, whose `config_class` has `name` as its `model_type`."""

    def auto_class(self) -> Any:
        """The Auto class that loads a checkpoint."""
        from transformers import AutoModel

        return AutoModel

    def register_classes(self) -> None:
        """Make the kind known to transformers' Auto classes."""
        from transformers import AutoConfig, AutoModel

        model: Any = self.model_class()
        AutoConfig.register(self.name, model.config_class, exist_ok=True)
        for auto in {AutoModel, self.auto_class()}:
            auto.register(model.config_class, model, exist_ok=True)

    def check_config(self, model: str, config: Mapping[str, Any]) -> None:  # noqa: B027
        """Raise `ModelError` if a `config.json` shows that the MODEL is of no use."""

    def processor(self, model: Any) -> Any:
        """The tokenizer or feature extractor that is saved with `model`, if it has one."""
        return None

    def knows_file(self, file: Path) -> bool:
        """Whether the content of a file, whatever its name, is for `read_file`."""
        return False

    def attribution(self, file: Path) -> Attribution:
        """The credits and licence that go with the model in a file."""
        return Attribution()

    def read_file(self, file: Path) -> "PreTrainedModel":
        """The model in a file that has one of `file_suffixes`, or that `knows_file`."""
        raise ModelError(f"{file} is not a folder")

    def policy(self, model: Any, **options: Any) -> "Policy":
        """How a model in memory plays. `options` are those of `player_options` that were given."""
        raise ModelError(f"a model of kind {self.name} cannot play")

    def load_policy(self, path: Path, device: str | None = None, **options: Any) -> "Policy":
        """How a checkpoint's folder, or a file, plays. Override this to play without torch.

        Args:
            device: as the user gave it; `None` asks for CUDA where present, and else the CPU.
        """
        from goformer.models.pretrained import on_device

        return self.policy(on_device(path, *self._read(path, path), device), **options)

    def _read(self, model: StrPath, path: Path) -> "tuple[PreTrainedModel, list[str]]":
        """The MODEL at `path`, on the CPU, and the stored weights that it has no place for."""
        from goformer.models.pretrained import check_finite_weights, read_folder

        register_once(self)
        if path.is_file():
            loaded, unused = self.read_file(path).eval(), list[str]()
        else:
            loaded, unused = read_folder(model, path, self.auto_class())
        check_finite_weights(model, loaded)
        return loaded, unused

    def score(self, model: Any, games: "Iterable[Game]") -> dict[str, float]:
        """The held-out metrics of a kind that does not play, with the count of `games`."""
        raise ModelError(f"a model of kind {self.name} cannot be scored")

    def recipe(self) -> "type[Recipe]":
        """How `goformer train` makes one."""
        raise ModelError(f"a model of kind {self.name} cannot be trained")

    def write_onnx(self, path: Path, output: Path) -> None:
        """Write the model in a checkpoint's folder, or in a file, to the ONNX file `output`."""
        raise ModelError(f"a model of kind {self.name} cannot be written as ONNX")

    def onnx_meanings(self) -> Mapping[str, str]:
        """What each input and output of that file means, for its metadata."""
        return {}

    def pipeline_class(self, model: Any) -> Any:
        """The pipeline whose code `export` gathers beside `model`; only for the package's kinds."""
        return None

    @property
    def plays(self) -> bool:
        """Whether the kind has a `policy`."""
        return type(self).policy is not ModelKind.policy

    @property
    def trains(self) -> bool:
        """Whether the kind has a `recipe`."""
        return type(self).recipe is not ModelKind.recipe


@cache
def register_once(kind: ModelKind) -> None:
    kind.register_classes()
    # An exported config names its repository's pipeline, which asks for trust. Ours serves instead.
    config: Any = kind.model_class().config_class
    if config.__module__.startswith("goformer."):
        config.custom_pipelines = property(lambda _: {}, lambda *_: None)
