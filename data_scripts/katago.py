"""KataGo's analysis engine as a source of moves and final ownership."""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from goformer._support.checks import check_counts
from goformer._support.files import StrPath
from goformer._support.jobs import files_digest
from goformer._support.process import LineProcess, find_program
from goformer.errors import EngineError
from goformer.players import Player, Suggestion
from goformer.records.game import Game
from goformer.rules import to_index, to_vertex
from goformer.rules.rule_sets import to_katago
from goformer.rules.scoring import dead_stones

_SMALL_NETWORK = "etc/conda/test-files/katago/*/cpp/tests/models/g170-b6c96-*.bin.gz"
_SETTINGS = {
    "numAnalysisThreads": 1,
    "numSearchThreads": 1,
    "numEigenThreadsPerModel": 1,
    "nnMaxBatchSize": 1,
    "nnCacheSizePowerOfTwo": 16,
    "nnRandomize": "false",
    "reportAnalysisWinratesAs": "BLACK",
}


@dataclass(frozen=True)
class KataGoAnalysis:
    policy: np.ndarray  # [size * size + 1] by index; visit shares if it searched
    ownership: np.ndarray  # [size, size], from +1 (Black) to -1 (White)


class KataGo:
    """A running KataGo, on one thread, for boards up to `size`.

    The program is `executable`, `$KATAGO` or `katago` on the path. The network is `network`,
    `$KATAGO_NETWORK` or the small g170 b6c96 that conda-forge's package holds.
    """

    def __init__(
        self,
        size: int = 19,
        *,
        executable: StrPath | None = None,
        network: StrPath | None = None,
        visits: int = 1,
    ) -> None:
        check_counts(1, visits=visits)
        program, self.network = find_katago(executable, network)
        self.credit = f"KataGo (lightvector/KataGo), network {self.network.name}, visits {visits}"
        self.identity = files_digest([Path(program), self.network])
        self._visits = visits
        self._folder = tempfile.TemporaryDirectory()
        # A buffer no larger than the board makes 9×9 four times as fast.
        settings = _SETTINGS | {f"maxBoard{axis}SizeForNNBuffer": size for axis in "XY"}
        config = Path(self._folder.name, "analysis.cfg")
        config.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        command = [program, "analysis", "-config", str(config), "-model", str(self.network)]
        self._process = LineProcess(command, timeout=600)

    def analyze(self, game: Game) -> KataGoAnalysis:
        game = game.flattened()  # the protocol knows no edits between moves
        record, rules = game.to_dict(), game.scoring_rules
        query = {
            "id": "",
            # Compensation goes into komi, since KataGo guesses at what is a handicap.
            "rules": to_katago(rules) | {"whiteHandicapBonus": "0"},
            "komi": round(2 * (game.scoring_komi + rules.compensation(game.handicap))) / 2,
            "boardXSize": game.size,
            "boardYSize": game.size,
            "initialStones": [[side, at] for side in "BW" for at in record["setup"][side]],
            "initialPlayer": game.moves[0].color if game.moves else game.turn,
            "moves": record["moves"],
            "maxVisits": self._visits,
            # By default the analysis engine hides the last moves from the network, and spreads its
            # visits. Both suit a person's analysis, and weaken its play.
            "overrideSettings": {"ignorePreRootHistory": False, "wideRootNoise": 0.0},
            "includePolicy": True,
            "includeOwnership": True,
        }
        self._process.send(json.dumps(query))
        while "warning" in (reply := json.loads(self._process.receive())):
            pass
        if "error" in reply:
            raise EngineError(f"KataGo refused the game: {reply['error']}")
        policy = np.maximum(reply["policy"], 0.0)  # illegal moves are -1
        if reply["moveInfos"]:
            policy[:] = 0
            # A move that was not searched, since it mirrors another, repeats that one's visits.
            searched = [move.get("isSymmetryOf", move["move"]) for move in reply["moveInfos"]]
            for move, original in zip(reply["moveInfos"], searched, strict=True):
                policy[to_index(move["move"], game.size)] = move["visits"] / searched.count(
                    original
                )
        ownership = np.reshape(reply["ownership"], (game.size, game.size))
        return KataGoAnalysis(policy / policy.sum(), ownership)

    def close(self) -> None:
        self._process.close()
        self._folder.cleanup()


class KataGoPlayer(Player):
    """Plays its best move; or in the first `2 * size` moves of a game, draws one."""

    def __init__(self, size: int, network: StrPath | None, visits: int) -> None:
        self.program = KataGo(size, network=network, visits=visits)
        self._rng = np.random.default_rng(0)

    def suggest(self, game: Game) -> list[Suggestion]:
        policy = self.program.analyze(game).policy * game.board().legal_mask()
        policy[-1] += not policy.any()
        ranked = np.argsort(-policy, kind="stable")[: np.count_nonzero(policy)].tolist()
        return [Suggestion(to_vertex(p, game.size), policy[p] / policy.sum()) for p in ranked]

    def choose(self, game: Game, **_: Any) -> str:
        moves = self.suggest(game)
        if len(game.moves) >= 2 * game.size:
            return moves[0].move
        return moves[self._rng.choice(len(moves), p=[move.probability for move in moves])].move

    def dead_stones(self, game: Game) -> list[int]:
        return dead_stones(game.board().stones, self.program.analyze(game).ownership)

    def reset(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def close(self) -> None:
        self.program.close()


def find_katago(executable: StrPath | None, network: StrPath | None) -> tuple[str, Path]:
    program = (
        find_program(os.fspath(executable)) if executable else find_program("katago", "KATAGO")
    )
    if chosen := network or os.environ.get("KATAGO_NETWORK"):
        if not Path(chosen).is_file():
            raise EngineError(f"the KataGo network {chosen} does not exist")
        return program, Path(chosen)
    for packaged in Path(program).resolve().parent.parent.glob(_SMALL_NETWORK):
        return program, packaged
    raise EngineError("KataGo needs a network: get one from katagotraining.org and pass --network")
