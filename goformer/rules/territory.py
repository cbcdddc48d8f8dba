"""Territory as Japanese and Korean rules count it.

A *neutral* point is an empty one that neither side surrounds. Players often leave these unfilled,
though filling them forces *protective* moves, each of which costs its side a point.
"""

import numpy as np

from goformer.rules.scoring import area_owners, label_regions, touching

_LARGEST_ONE_EYE = 6  # the most points that the opponent's stones can reduce to a single eye


def owners(living: np.ndarray, stones: np.ndarray) -> np.ndarray:
    """Each side's `living` stones and its territory. `stones` still holds the dead ones."""
    owned = area_owners(living)
    seki = in_seki(owned, living, stones)
    board = living.copy()
    while _fill_one_point(board, owned, seki):
        pass
    owned[(living == 0) & (seki | (board != 0))] = 0
    return owned


def has_open_points(stones: np.ndarray) -> bool:
    """Whether a finished game's board has neutral points, going by eyes alone for what is dead."""
    living = stones.copy()
    while True:
        owned = area_owners(living)
        eyeless = [
            group & (living == sign)
            for sign in (1, -1)
            for group in _without_two_eyes(sign, owned, living, stones)
        ]
        if not eyeless:
            return not owned.all()
        living[min(eyeless, key=np.count_nonzero)] = 0  # which may give its neighbour eyes


def in_seki(owned: np.ndarray, living: np.ndarray, stones: np.ndarray) -> np.ndarray:
    """The groups without two eyes that touch another such group, with their eyes."""
    black, white = (_without_two_eyes(sign, owned, living, stones) for sign in (1, -1))
    seki = np.zeros(owned.shape, dtype=bool)
    for ours in black:
        for theirs in white:
            if (touching(ours) & theirs).any():
                seki |= ours | theirs
    return seki & (owned != 0)


def _without_two_eyes(
    sign: int, owned: np.ndarray, living: np.ndarray, stones: np.ndarray
) -> list[np.ndarray]:
    """Each such group. Chains are one group if only their own or neutral points lie between."""
    groups, regions = label_regions((owned != -sign).astype(np.int8)), label_regions(living)
    eyes = dict.fromkeys(groups[living == sign].tolist(), 0)
    for region in np.unique(regions[(owned == sign) & (living == 0)]):
        eyes[groups.flat[region]] += _eyes(regions == region, living * sign, stones)
    return [groups == group for group, count in eyes.items() if count < 2]


def _eyes(region: np.ndarray, living: np.ndarray, stones: np.ndarray) -> int:
    """How many eyes a region of territory gives the side that is +1 in `living`."""
    points, dead = region.sum(), np.count_nonzero(stones[region])
    if points == 1:
        (row,), (column,) = np.nonzero(region)
        around = living[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        return int((around == -1).sum() < (2 if around.size == 9 else 1))
    return 1 if points - dead <= 2 and points <= _LARGEST_ONE_EYE else 2


def _fill_one_point(board: np.ndarray, owned: np.ndarray, seki: np.ndarray) -> bool:
    """Play one move of the filling on `board`, if any is left that can matter.

    Only a chain with at most one liberty in its own territory is at risk. It connects through a
    neutral point if it can. Otherwise the opponent takes those, and it must fill that liberty.
    """
    chains = label_regions(board)
    for head in np.unique(chains[(board != 0) & ~seki]):
        sign, chain = board.flat[head], chains == head
        liberties = touching(chain) & (board == 0)
        inner, outer = (np.flatnonzero(liberties & side) for side in (owned == sign, owned != sign))
        if len(inner) > 1:
            continue
        near_friend = touching((board == sign) & ~chain).ravel()
        # Each move is a point, a side, and the liberties that it must leave that side's chain.
        moves = [(point, sign, 2) for point in outer if near_friend[point]]
        if liberties.sum() > 1:
            moves += [(point, -sign, 2) for point in outer]
        else:
            moves += [(point, sign, 1) for point in inner]
        for point, side, needed in moves:
            if _liberties_after(board, int(point), side) >= needed:
                board.flat[point] = side
                return True
    return False


def _liberties_after(board: np.ndarray, point: int, sign: int) -> int:
    board = board.copy()
    board.flat[point] = sign
    chains = label_regions(board)
    return int((touching(chains == chains.flat[point]) & (board == 0)).sum())
