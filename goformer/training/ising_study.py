"""The whole Ising study: both fits, their scores, the physics and the figures."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from goformer._support.files import StrPath, refuse_existing, write_json
from goformer.data import load_games
from goformer.errors import DatasetError
from goformer.ising import IsingConfig, IsingModel, figures, physics
from goformer.ising.fitting import fit
from goformer.models.ising import IsingCollator, position_at
from goformer.models.ising.scoring import score_territory
from goformer.records import Game
from goformer.review.territory import predict_territory

_SIZE = 9
_NAMES = {True: "with coupling", False: "without coupling"}


def run_study(
    dataset: StrPath, output: StrPath, *, games: int = 5535, chains: int = 256, seed: int = 0
) -> dict[str, Any]:
    """Fit on `games` 9×9 training games, and write `results.json` and five figures to `output`."""
    output = Path(output)
    refuse_existing(output, False, "choose another name")
    train, test = (_owned_games(dataset, split) for split in ("train", "test"))
    batch = IsingCollator()(train[:games])
    results: dict[str, Any] = {"training_games": len(batch["stones"])}
    models = {}
    for coupled, name in _NAMES.items():
        model = models[name] = IsingModel(IsingConfig(board_size=_SIZE, coupled=coupled))
        start = time.perf_counter()
        fit(model, batch["stones"], batch["labels"])
        results[name] = {"fit_seconds": time.perf_counter() - start} | score_territory(model, test)
        results[name] |= {"w": model.kernel[2, 2:].tolist(), "J": model.coupling.tolist()}

    coupling = models[_NAMES[True]].coupling.detach().numpy()
    sweep = physics.temperature_sweep(_SIZE, coupling, chains=chains, seed=seed)
    loops = [physics.hysteresis(_SIZE, coupling, t, chains=chains, seed=seed) for t in (1.0, 2.5)]
    results["critical_temperature"] = sweep.critical_temperature
    results["remanence"] = {f"T={loop.temperature:g}": loop.remanence for loop in loops}

    with torch.no_grad():
        parameters = {
            name: (model.kernel.numpy(), model.bias.numpy(), model.coupling.numpy())
            for name, model in models.items()
        }
    pictures = {
        "prediction": figures.territory_figure([_beside_outcome(g, models) for g in test[:2]]),
        "parameters": figures.parameter_figure(parameters),
        "endings": figures.territory_figure(
            [_endings(test[0], name, model, seed) for name, model in models.items()]
        ),
        "susceptibility": figures.susceptibility_figure(sweep),
        "hysteresis": figures.hysteresis_figure(loops),
    }
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as scratch:
        staging = Path(scratch, "study")
        write_json(staging / "results.json", results)
        for name, figure in pictures.items():
            figure.savefig(staging / f"{name}.png", dpi=90)
        staging.replace(output)
    return results


def _owned_games(dataset: StrPath, split: str) -> list[Game]:
    games = [game for game in load_games(dataset, split) if game.size == _SIZE and game.ownership]
    if not games:
        raise DatasetError(f"{dataset} has no 9×9 {split} games with ownership")
    return games


def _beside_outcome(game: Game, models: dict[str, IsingModel]) -> list[figures.Panel]:
    seen = {name: predict_territory(position_at(game), model) for name, model in models.items()}
    panels = [(f"predicted {name}", view.stones, view.ownership) for name, view in seen.items()]
    return [*panels, ("outcome", panels[0][1], np.reshape(game.ownership or (), (_SIZE, _SIZE)))]


def _endings(game: Game, name: str, model: IsingModel, seed: int) -> list[figures.Panel]:
    seen = predict_territory(position_at(game), model, endings=3, seed=seed)
    return [(f"an ending {name}", seen.stones, ending) for ending in seen.endings]
