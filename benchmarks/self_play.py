"""Batched self-play with search on 9×9, on one core: its speed, and where the time goes.

With `--katago-config`, KataGo's own self-play runs with the same network file and visits.
"""

import os
import re
import resource
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from common import parser

from goformer import DarkforestPlusConfig, DarkforestPlusModel, load_player
from goformer.data_scripts.playing import Games
from goformer.players.self_player import SelfPlay
from goformer.search.remembering import Remembering

# Every move gets one full search, and nothing else is searched.
KATAGO_SETTINGS = """bSizes=9,bSizeRelProbs=1,allowRectangleProb=0,dataBoardLen=9,cheapSearchProb=0
reduceVisits=false,reducedVisitsMin=1,cheapSearchVisits=1,initGamesWithPolicy=false,komiAuto=false
komiMean=7,handicapProb=0,earlyForkGameProb=0,forkGameProb=0,sekiForkHackProb=0,sidePositionProb=0
estimateLeadProb=0,normalAsymmetricPlayoutProb=0,fancyKomiVarying=false,rootNumSymmetriesToSample=1
numGameThreads=4,numEigenThreadsPerModel=1,nnMaxBatchSize=4,nnCacheSizePowerOfTwo=18"""


def ours(name: str, visits: int, games: int, to_the_end: bool = False) -> str:
    player, spent = load_player(name), Counter[str]()
    policy: Any = player.own_policy()
    plan = Games(sizes=(9,), komi=7, search=SelfPlay(visits=visits, to_the_end=to_the_end))
    list(plan.play(player, [games]))  # to compile and load

    def timed(part: str, call: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def run(argument: Any) -> Any:
            start = time.process_time()
            answer = call(argument)
            spent[part] += time.process_time() - start  # type: ignore[assignment]
            spent["evaluations"] += len(answer.get("logits", ()))
            return answer

        return run

    policy._inputs, policy._run = timed("inputs", policy._inputs), timed("network", policy._run)
    look = Remembering.__call__

    def counted(memory: Remembering, lines: Any) -> Any:
        spent["visits"] += len(lines.rows)
        return look(memory, lines)

    start = time.process_time()
    with mock.patch.object(Remembering, "__call__", counted):
        list(plan.play(player, range(games)))
    seconds = time.process_time() - start
    shares = ", ".join(f"{part} {spent[part] / seconds:.0%}" for part in ("network", "inputs"))
    rates = f"{spent['visits'] / seconds:,.0f} visits and {games / seconds:.2f} games a second"
    return f"{rates}; {shares}; {spent['evaluations'] / spent['visits']:.0%} of visits are new"


def katago(config: Path, network: Path, visits: int, games: int) -> str:
    """Like ours, its visits count those that its cache answers."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "models").mkdir()
        Path(scratch, "models", "network.bin.gz").write_bytes(network.read_bytes())
        settings = ",".join([*KATAGO_SETTINGS.split(), f"maxVisits={visits}"])
        command = (
            f"katago selfplay -models-dir models -output-dir . -max-games-total {games}".split()
        )
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        options = ["-config", os.path.abspath(config), "-override-config", settings]
        subprocess.run([*command, *options], cwd=scratch, check=True, capture_output=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        records = "".join(file.read_text() for file in Path(scratch).rglob("*.sgfs"))
    made = sum(map(int, re.findall(r"\bv=(\d+)", records)))
    return f"{made / seconds:,.0f} visits and {games / seconds:.2f} games a second"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("network", type=Path, help="such as KataGo's b6c96")
    options.add_argument("--visits", type=int, default=32)
    options.add_argument("--games", type=int, default=32)
    options.add_argument("--katago-config", type=Path, help="its selfplay1_maxsize9.cfg")
    given = options.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as small:
        config = DarkforestPlusConfig(num_blocks=4, hidden_size=32, judges=True)
        DarkforestPlusModel(config).save_pretrained(small)
        print("An untrained 4×32:", ours(small, given.visits, given.games, to_the_end=True))
    print("darkforest-plus:", ours("darkforest-plus", given.visits, given.games // 2))
    for precision in "float32", "int8":
        name = f"{given.network},precision={precision}"
        print(f"{given.network.name}, {precision}:", ours(name, given.visits, given.games // 4))
    if given.katago_config:
        print("KataGo:", katago(given.katago_config, given.network, given.visits, given.games // 4))


if __name__ == "__main__":
    main()
