"""Who is expected to own each point, with some possible endings."""

from dataclasses import dataclass

import numpy as np

from goformer.drawing.heat_map import HeatMap
from goformer.errors import GoformerError
from goformer.rules.rule_sets import result_of


@dataclass(frozen=True)
class Territory:
    """Arrays run from +1 (Black) to -1 (White)."""

    stones: np.ndarray  # [size, size]
    ownership: np.ndarray  # [size, size]: the expected final owner
    score: float  # Black's expected lead under the game's rules, komi included
    endings: np.ndarray  # [endings, size, size]: sampled final owners

    @property
    def title(self) -> str:
        return f"Expected result: {result_of(round(self.score, 1))}"

    def panels(self) -> list[tuple[str, np.ndarray]]:
        """Titles and owners: the prediction, then each ending."""
        endings = [(f"Ending {number}", ending) for number, ending in enumerate(self.endings, 1)]
        return [(self.title, self.ownership), *endings]

    def _repr_svg_(self) -> str:
        return HeatMap.of_ownership(self.stones, self.ownership, self.title).to_svg()


def check_sampling(temperature: float, endings: int) -> None:
    if not 0.05 <= temperature <= 100 or endings < 0:
        raise GoformerError("temperature must be from 0.05 to 100, and endings 0 or more")
