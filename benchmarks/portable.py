"""Whether exported models, where goformer cannot be imported, give the package's own moves.

The 100 positions are from the test split of the dataset `kgs`. Half have a ko, and half a ladder.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import parser

from goformer import Game, export_model, load_games, load_player
from goformer.features.katago import katago_inputs
from goformer.features.katago_kernel import CHASED, KO

MODELS = "goformer-19", "goformer-plus", "darkforest-19", "darkforest-plus", "katago-b6c96"
ALONE = """
import json, sys
sys.modules["goformer"] = None
from transformers import pipeline
go = pipeline("go-move", model=sys.argv[1], trust_remote_code=True)
print(json.dumps([[each["move"] for each in go(text)] for text in json.load(sys.stdin)]))
"""


def positions() -> Iterator[Game]:
    games = (game for game in load_games("kgs", "test") if game.size == 19 and len(game.moves) > 99)
    plane = KO
    for game in games:
        planes = katago_inputs(game, range(40, len(game.moves)))["planes"]
        if len(counts := np.flatnonzero(planes[:, plane].any(axis=(1, 2)))):
            yield game.upto(40 + int(counts[len(counts) // 2]))
            plane = KO + CHASED - plane


def main() -> None:
    parser(__doc__).parse_args()
    games = list(itertools.islice(positions(), 100))
    texts = json.dumps([game.to_sgf() for game in games])
    for name in MODELS:
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, "-c", ALONE, str(export_model(name, Path(scratch, "model")))]
            done = subprocess.run(command, input=texts, capture_output=True, text=True, check=True)
        player = load_player(name)
        ours = [[each.move for each in player.suggest(game)[:5]] for game in games]
        same = sum(one == other for one, other in zip(ours, json.loads(done.stdout), strict=True))
        print(f"{name}: the same five best moves, in order, in {same} of {len(games)}", flush=True)


if __name__ == "__main__":
    main()
