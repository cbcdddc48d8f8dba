"""Finding the Ising model for a board."""

from functools import cache
from typing import cast

from goformer._support.files import StrPath
from goformer.ising import IsingModel, StagedIsingModel
from goformer.models.ising.kind import IsingKind
from goformer.models.ising.prediction import check_board
from goformer.models.loading import load_model
from goformer.models.locating import locate
from goformer.models.staged_ising.kind import StagedIsingKind

AnyIsing = IsingModel | StagedIsingModel


def territory_model(size: int, model: StrPath | IsingModel | None = None) -> IsingModel:
    """An `IsingModel`, checked against `size`; by default the nearer bundled one, resized."""
    if model is None:
        return _bundled(size)
    loaded = (
        model if isinstance(model, IsingModel) else load_model(model, IsingKind.name, device="auto")
    )
    assert isinstance(loaded, IsingModel)
    check_board(loaded, size)
    return loaded


@cache
def _bundled(size: int) -> IsingModel:
    nearer = 9 if size <= 13 else 19
    return territory_model(nearer, f"ising-{nearer}").resized(size)


def any_model(size: int, model: StrPath | AnyIsing) -> AnyIsing:
    if isinstance(model, StagedIsingModel):
        return model
    if not isinstance(model, IsingModel):
        _, kind = locate(model, IsingKind.name, StagedIsingKind.name)
        if kind.name == StagedIsingKind.name:
            return cast(StagedIsingModel, load_model(model, device="auto"))
    return territory_model(size, model)
