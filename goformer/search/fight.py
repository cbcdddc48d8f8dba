"""Finding the stones whose life is in question, and the part of the board that decides it.

A *group* is the chains of one colour that at most two empty points part. Its *zone* is what it can
reach in two steps, with all that lies between there and the attacker's safe stones. It is
*enclosed* if the attacker has stones near every way out of the zone.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from goformer.records import Game
from goformer.rules import Color
from goformer.rules.scoring import label_regions, touching

_REACH = 2
_LARGEST_POCKET = 7  # more empty points together are the outside
_WEAK_LIBERTIES = 2  # a wall with no more may be captured
_LEAST_GROUP, _LEAST_PROBLEM, _CLUSTERED = 3, 5, 0.8  # stones; stones; share of the stones
_LARGEST_ZONE = 0.7  # of the board
_SAFE = 0.5  # ownership


@dataclass(frozen=True)
class Fight:
    """The arrays are `[size, size]` of bool.

    Attributes:
        zone: if the group is enclosed.
        is_sealed: whether nothing had to be assumed at the zone's border.
        region: where a move may bear on the fight.
    """

    defender: Color
    group: np.ndarray
    zone: np.ndarray | None
    is_sealed: bool
    region: np.ndarray


def around(points: np.ndarray, steps: int = 1) -> np.ndarray:
    """`points`, and those within `steps` of them along lines and diagonals."""
    for _ in range(steps):
        padded = np.pad(points, 1)
        rows = padded[:-2] | padded[1:-1] | padded[2:]
        points = rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]
    return points


def parts(points: np.ndarray) -> Iterator[np.ndarray]:
    """The connected sets among `points`."""
    labels = label_regions(points.astype(np.int8))
    return (labels == head for head in np.unique(labels[points]))


def joined_to(seeds: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The connected sets among `points` that hold one of `seeds`."""
    labels = label_regions(points.astype(np.int8))
    return np.isin(labels, labels[seeds & points]) & points


def groups(stones: np.ndarray, sign: int) -> Iterator[np.ndarray]:
    own = stones == sign
    return (part & own for part in parts(own | (touching(own) & (stones == 0))))


def fight_at(stones: np.ndarray, point: int, ownership: np.ndarray | None = None) -> Fight:
    """For the group of the stone on `point`. In a game, `ownership` tells which walls are safe."""
    sign = int(stones.flat[point])
    return _fight(stones, next(g for g in groups(stones, sign) if g.flat[point]), ownership)


def find_fight(stones: np.ndarray) -> Fight:
    """The largest enclosed group's; or else that of the side which lies nearer to the edge."""
    cluster = _largest_cluster(stones)
    found = [g for sign in (1, -1) for g in groups(stones, sign) if (g & cluster).any()]
    fights = [_fight(stones, group) for group in sorted(found, key=lambda group: -group.sum())]
    lines = np.minimum(np.arange(len(stones)), np.arange(len(stones))[::-1])
    depth = np.minimum(lines, 6)[:, None] + np.minimum(lines, 6)
    inner = min(Color, key=lambda side: _mean(depth, cluster & (stones == side.sign)))
    least = {side: _LEAST_GROUP * (1 + (side != inner)) for side in Color}
    enclosed = (f for f in fights if f.zone is not None and f.group.sum() >= least[f.defender])
    fight = next(enclosed, None) or next(f for f in fights if f.defender == inner)
    region = fight.region | _down_to_the_edge(around(cluster))
    return replace(fight, region=region)


def is_problem(game: Game) -> bool:
    """Whether the record sets up one fight by an edge, on a board that is otherwise bare."""
    if not (game.setup_black and game.setup_white) or game.edits:
        return False
    stones = game.upto(0).board().stones
    cluster = _largest_cluster(stones)
    if cluster.sum() < max(_LEAST_PROBLEM, _CLUSTERED * np.count_nonzero(stones)):
        return False
    if max(part.sum() for part in parts(stones == 0)) < stones.size / 3:
        return False
    fight, first = find_fight(stones), [move.point for move in game.moves[:1]]
    is_by_an_edge = cluster[2:-2, 2:-2].sum() < cluster.sum()
    is_in_contact = touching(stones > 0)[stones < 0].sum() >= 2
    is_compact = fight.region.mean() < 0.5 and not any(
        p < stones.size and not fight.region.flat[p] for p in first
    )
    return bool(fight.zone is not None or (is_by_an_edge and is_in_contact and is_compact))


def _mean(values: np.ndarray, points: np.ndarray) -> float:
    return float(values[points].mean()) if points.any() else np.inf


def _largest_cluster(stones: np.ndarray) -> np.ndarray:
    return max((part & (stones != 0) for part in parts(around(stones != 0))), key=np.sum)


def _down_to_the_edge(points: np.ndarray) -> np.ndarray:
    """`points`, and all between those on the first three lines and the edge."""
    points = points.copy()
    for turns in range(4):
        view = np.rot90(points, turns)
        view[:3] = np.logical_or.accumulate(view[:3][::-1])[::-1]
    return points


def _fight(stones: np.ndarray, group: np.ndarray, ownership: np.ndarray | None = None) -> Fight:
    sign, whole = int(stones[group][0]), group
    zone, outside = _zone(stones, whole, ownership, _REACH)
    while ((friends := zone & (stones == sign)) != whole).any():  # cutting stones may part them
        whole = joined_to(friends, stones == sign) | whole
        zone, outside = _zone(stones, whole, ownership, _REACH)
    attackers, exits = stones == -sign, touching(zone) & outside
    by_an_edge = np.ones_like(zone)
    by_an_edge[2:-2, 2:-2] = False
    guarded = around(attackers) | (around(attackers, 2) & by_an_edge)
    is_loose = (touching(outside) & zone & (stones != 0)).any()
    defender = Color.BLACK if sign > 0 else Color.WHITE
    if is_loose or (exits & ~guarded).any() or zone.mean() > _LARGEST_ZONE:
        return Fight(defender, group, None, False, _down_to_the_edge(around(group, 2)))
    return Fight(defender, whole, zone, not exits.any(), _down_to_the_edge(around(whole, 2)) | zone)


def has_loose_wall(fight: Fight, stones: np.ndarray) -> bool:
    """Whether an enclosed group may break out: by a gap, through a weak chain, or to friends."""
    assert fight.zone is not None
    sign, empty, beyond = fight.defender.sign, stones == 0, ~fight.zone
    walls = parts(joined_to(touching(fight.group), stones == -sign) & beyond)
    is_weak = any((touching(wall) & empty).sum() <= _WEAK_LIBERTIES + 1 for wall in walls)
    has_gap = (touching(fight.zone) & beyond & empty)[2:-2, 2:-2].any()
    has_friends = (around(fight.zone, 3) & beyond & (stones == sign)).any()
    return bool(is_weak or has_gap or has_friends)


def widened(fight: Fight, stones: np.ndarray, ownership: np.ndarray | None = None) -> Fight:
    """An enclosed fight, in which the group may go one step further through the wall's gaps."""
    zone, _ = _zone(stones, fight.group, ownership, _REACH + 1)
    return replace(fight, zone=zone, region=fight.region | zone)


def _zone(
    stones: np.ndarray, group: np.ndarray, ownership: np.ndarray | None, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """The zone, and the empty points that are outside."""
    sign, empty = int(stones[group][0]), stones == 0
    attackers = stones == -sign
    near = touching(group) & empty
    for _ in range(reach - 1):
        near |= touching(near) & empty
    for wall in parts(joined_to(touching(group), attackers)):
        liberties = touching(wall) & empty
        near |= liberties * (liberties.sum() <= _WEAK_LIBERTIES)
    outside = np.zeros_like(empty)
    for part in parts(empty & ~near):
        outside |= part * (part.sum() > _LARGEST_POCKET)
    safe = joined_to(touching(outside), attackers)
    if ownership is not None:
        held = attackers & (-sign * ownership > _SAFE)
        safe = joined_to(held, joined_to(touching(empty & ~near), attackers))
    return joined_to(group, ~outside & ~safe), outside
