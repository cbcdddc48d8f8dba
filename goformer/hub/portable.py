"""Making an exported model's folder answer by itself: its code, and a card that shows how."""

import json
import re
from pathlib import Path
from typing import Any

from goformer._support.files import read_json, write_json
from goformer.drawing.heat_map import HeatMap
from goformer.drawing.pictures import to_png
from goformer.hub.gathering import Gatherer
from goformer.hub.markdown import fenced, renamed
from goformer.models.kind import ModelKind
from goformer.models.policy import ranked_moves
from goformer.records import Game
from goformer.review.territory import predict_territory
from goformer.rules import to_vertex

_HEADING, _PICTURE = "## Try it", "preview.png"
_NAMING = "    model={name},"
_EXAMPLE = f"""from transformers import pipeline

go = pipeline(
    "{{task}}",
{_NAMING}
    trust_remote_code=True,
)
{{use}}"""
_USES = {
    "go-move": 'for found in go("{sgf}", top_k=3):  # or a list of moves\n'
    '    print(found["move"], round(found["probability"], 3))',
    "go-territory": 'print(go("{sgf}")["score"])  # Black\'s lead; "ownership" has each point',
}


def make_portable(folder: Path, name: str, model: Any, kind: ModelKind) -> None:
    """`folder` holds `model` as `save_pretrained` wrote it, and will be loaded as `name`."""
    if not (pipeline := kind.pipeline_class(model)):
        return
    code = Gatherer(type(model).__module__.rpartition(".")[0])
    config, auto = read_json(folder / "config.json"), kind.auto_class().__name__
    classes = {"AutoConfig": code.add(type(model.config)), auto: code.add(type(model))}
    config["auto_map"] = config.get("auto_map", {}) | classes
    config["custom_pipelines"] = {pipeline.task_name: {"impl": code.add(pipeline), "pt": [auto]}}
    write_json(folder / "config.json", config)
    if (file := folder / "preprocessor_config.json").exists():
        extractor = {"AutoFeatureExtractor": code.add(type(kind.processor(model)))}
        write_json(file, read_json(file) | {"auto_map": extractor})
    code.write(folder)

    game = _opening(getattr(model.config, "board_size", None) or 19)
    (folder / _PICTURE).write_bytes(to_png(_preview(game, model, kind).to_svg()))
    if (card := folder / "README.md").exists():
        # Any encoding passes through: only a push needs UTF-8.
        text = card.read_text("utf-8", "surrogateescape")
        if _HEADING not in text:
            section = _section(pipeline.task_name, game, code.libraries)
            start = re.search(r"(?m)^## |\Z", text).start()  # type: ignore[union-attr]
            text = f"{text[:start].rstrip()}\n\n{section}\n\n{text[start:]}".rstrip() + "\n"
        card.write_text(addressed(text, name), "utf-8", "surrogateescape")


def addressed(card: str, name: str, revision: str | None = None) -> str:
    """`card`, with its first example loading from `name`."""
    card = re.sub(r'(?m)^(    model=".*"), revision=".*",$', r"\1,", card, count=1)
    argument = json.dumps(name, ensure_ascii=False)
    argument += f", revision={json.dumps(revision)}" if revision else ""
    return renamed(card, _NAMING, None, argument)


def _section(task: str, game: Game, libraries: set[str]) -> str:
    sgf = f"(;SZ[{game.size}]" + re.sub(r"(?s)^\(;[^;]*|\s", "", game.to_sgf())
    example = _EXAMPLE.format(task=task, name='""', use=_USES[task].format(sgf=sgf))
    needs = f"It needs Python 3.11, and `pip install {' '.join(sorted(libraries))}`."
    words = f"This runs the code beside the weights, without goformer. {needs}"
    picture = f"![The model's answer to this position]({_PICTURE})"
    return "\n\n".join([_HEADING, words, fenced(example, "python"), picture])


def _opening(size: int) -> Game:
    if size < 9:
        return Game(size=size).play(size // 2 * (size + 1))
    near, far = 2 + (size > 11), size - 3 - (size > 11)
    places = (near, far), (far, near), (far, far), (near, near)
    return Game(size=size).play(*(row * size + column for row, column in places))


def _preview(game: Game, model: Any, kind: ModelKind) -> HeatMap:
    if not kind.plays:
        seen = predict_territory(game, model)
        return HeatMap.of_ownership(game, seen.ownership, seen.title)
    ranked = ranked_moves(game, kind.policy(model).probabilities([game])[0])
    chances = {to_vertex(point, game.size): chance for point, chance in ranked}
    return HeatMap(game, chances, f"{game.turn.name.title()} to play")
