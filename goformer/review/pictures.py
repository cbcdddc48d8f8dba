"""Picture files of territory and of playout shapes."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from tqdm.auto import tqdm

from goformer._support.files import StrPath, refuse_existing, replacing
from goformer.errors import GoformerError
from goformer.features.shapes import NUM_SHAPES, diagram_of
from goformer.ising import figures
from goformer.models.patterns.kind import PatternKind
from goformer.records import Game
from goformer.review.territory import Territory, estimator, predict_territory
from goformer.rules import Board, Move
from goformer.rules.rule_sets import result_of
from goformer.search import Judgement, PlayoutPolicy

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_BOARDS_IN_ROW, _SHAPES_IN_ROW, _COMMON_SHAPES = 4, 10, 300


def check_picture(path: Path, overwrite: bool, animated: bool = False) -> None:
    suffixes = (*_SUFFIXES, ".gif") if animated else _SUFFIXES
    if path.suffix.lower() not in suffixes:
        raise GoformerError(f"{path}: a picture's name ends in {', '.join(suffixes)}")
    refuse_existing(path, overwrite)


def _save(figure: Figure, path: StrPath, overwrite: bool) -> None:
    check_picture(Path(path), overwrite)
    with replacing(Path(path)) as scratch:
        figure.savefig(scratch, dpi=110)


def save_territory_picture(seen: Territory, path: StrPath, *, overwrite: bool = False) -> None:
    panels = [(title, seen.stones, owners) for title, owners in seen.panels()]
    rows = [panels[n : n + _BOARDS_IN_ROW] for n in range(0, len(panels), _BOARDS_IN_ROW)]
    _save(figures.territory_figure(rows), path, overwrite)


def save_judgement_picture(
    game: Game, seen: Judgement, path: StrPath, *, overwrite: bool = False
) -> None:
    assert seen.ownership is not None
    title = f"{result_of(round(seen.black_lead, 1))}; Black's win rate is {seen.black_win_rate:.0%}"
    _save(
        figures.territory_figure([[(title, game.board().stones, seen.ownership)]]), path, overwrite
    )


def save_territory_animation(
    game: Game,
    path: StrPath,
    model: StrPath | None = None,
    *,
    judge: str | None = None,
    temperature: float = 1.0,
    overwrite: bool = False,
) -> None:
    """A GIF with a frame for each move. Above 13×13 an `IsingModel`'s ownership is sampled."""
    refuse_existing(Path(path), overwrite)
    frames, exact = [], game.size <= 13
    with estimator(game.size, model, judge) as loaded:
        for count in tqdm(range(len(game.moves) + 1), unit="move", leave=False):
            position = game.upto(count)
            seen = predict_territory(
                position, **loaded, temperature=temperature, exact=exact, seed=0
            )
            frames.append((f"Move {count}. {seen.title}", seen.stones, seen.ownership))
    with replacing(Path(path)) as scratch:
        figures.save_animation(frames, scratch)


def save_shapes_picture(model: StrPath, path: StrPath, *, overwrite: bool = False) -> None:
    """The highest and lowest weights among the shapes that are common in playouts."""
    from goformer.models.loading import load_model  # which imports torch

    check_picture(Path(path), overwrite)
    patterns = load_model(model, PatternKind.name)
    weights = patterns.get_parameter("shape_weights").detach().numpy()
    common = _common_shapes(patterns.playout_policy())  # type: ignore[operator]
    ranked, usual = common[np.argsort(-weights[common])], np.median(weights[common])
    figure = Figure((1.05 * _SHAPES_IN_ROW, 3.3), layout="constrained")
    rows = {"Best": ranked[:_SHAPES_IN_ROW], "Worst": ranked[::-1][:_SHAPES_IN_ROW]}
    for part, (name, shapes) in zip(
        figure.subfigures(2, squeeze=False).flat, rows.items(), strict=True
    ):
        part.suptitle(f"{name} shapes for Black at the red mark, against the median", size=11)
        for axes, shape in zip(part.subplots(1, _SHAPES_IN_ROW), shapes, strict=True):
            _draw_shape(axes, diagram_of(shape))
            factor = np.exp(weights[shape] - usual)
            axes.set_xlabel(f"×{factor:.0f}" if factor >= 10 else f"×{factor:.2g}")
    _save(figure, path, overwrite)


def _common_shapes(policy: PlayoutPolicy) -> np.ndarray:
    counts = np.zeros(NUM_SHAPES, dtype=int)
    for seed in range(300):
        board = Board(9)
        for point in policy.sample(board, 20 + seed % 40, seed).tolist():
            board.replay([Move(board.turn, point)])
        shapes = policy.features(board).shapes
        counts += np.bincount(shapes[shapes >= 0], minlength=NUM_SHAPES)
    return np.argsort(-counts)[:_COMMON_SHAPES]


def _draw_shape(axes: Axes, diagram: str) -> None:
    symbols = np.array([list(row) for row in diagram.split()])
    axes.set(xlim=(-0.6, 2.6), ylim=(2.6, -0.6), aspect="equal", xticks=[], yticks=[])
    axes.set_facecolor("#dcb268")
    top, left = (1 if symbols[at] == "#" else -1 for at in ((0, 1), (1, 0)))
    bottom, right = (1 if symbols[at] == "#" else 3 for at in ((2, 1), (1, 2)))
    axes.hlines([y for y in range(3) if top <= y <= bottom], left, right, "#4a3714", zorder=1)
    axes.vlines([x for x in range(3) if left <= x <= right], top, bottom, "#4a3714", zorder=1)
    for (y, x), symbol in np.ndenumerate(symbols):
        if symbol in "XO":
            color = "#161616" if symbol == "X" else "#fcfcfc"
            axes.add_patch(Circle((x, y), 0.45, facecolor=color, edgecolor="#333", zorder=2))
    axes.plot(1, 1, "s", color="firebrick")
