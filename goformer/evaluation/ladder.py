"""The exam's opponents: the levels of one network, each with a rating that is fixed by definition.

Any change to a rung's weights, its play or its rating needs a new `VERSION`, and a test holds us to
that. `benchmarks/levels.py` measures the ratings, on a scale where GNU Go is about 0.
"""

VERSION = 1
NETWORK = "darkforest-plus@1"
# By board size, the ratings of levels 1, 2 and so on.
RATINGS = {
    9: (-1390, -1250, -920, -600, -340, -50, 160, 280, 760, 1120),
    19: (-2350, -1640, -1120, -700, -340, 90, 350, 520, 1170),
}


def opponent(level: int) -> str:
    return f"{NETWORK},level={level},caution=0"
