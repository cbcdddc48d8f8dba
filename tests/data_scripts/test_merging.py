from dataclasses import replace

import numpy as np
import pytest
from helpers import random_game, write_dataset

from goformer import build_dataset, load_games
from goformer.data.labels import Labels
from goformer.data.loading import read_rows

GAME = random_game(9, 20, 0).under("chinese", 7.5)


def labelled(folder, game, count, owns=True):
    """The label names the move that was played, and gives each side its stones."""
    played = np.eye(82)[[game.moves[count].point]]
    owners = np.array(game.upto(count).board().stones, float).reshape(1, 9, 9) if owns else None
    labels = Labels([count], played, np.ones(1), np.ones(1), owners).to_columns()
    return write_dataset(folder, [game], **{name: [value] for name, value in labels.items()})


def merged_labels(folder):
    (row,) = read_rows(folder, None)
    return Labels.from_row(row)


@pytest.mark.parametrize("symmetry", range(8))
@pytest.mark.parametrize("counts", [[9], [5, 9]])
def test_a_turned_duplicate_gives_its_labels_and_owners(tmp_path, symmetry, counts):
    owned = replace(GAME, ownership=tuple(np.ravel(GAME.board().stones).tolist()))
    first = tmp_path / "a"
    first = labelled(first, GAME, 5) if 5 in counts else write_dataset(first, [GAME])
    second = labelled(tmp_path / "b", owned.transformed(symmetry), 9)
    assert not build_dataset([first, second], tmp_path / "all", workers=1).unmerged
    labels, (game,) = merged_labels(tmp_path / "all"), load_games(tmp_path / "all")
    assert (game.moves, game.ownership, labels.counts) == (GAME.moves, owned.ownership, counts)
    assert labels.probabilities.argmax(1).tolist() == [GAME.moves[n].point for n in counts]
    assert np.array_equal(labels.ownership, [GAME.upto(n).board().stones for n in counts])


@pytest.mark.parametrize(
    ("other", "owns"),
    [(GAME.under("japanese"), True), (GAME.under(komi=0.5), True), (GAME, False)],
    ids=["rules", "komi", "no ownership"],
)
def test_labels_that_cannot_be_joined_are_counted_and_spoil_nothing(tmp_path, other, owns):
    sources = labelled(tmp_path / "a", GAME, 5), labelled(tmp_path / "b", other, 9, owns)
    with pytest.warns(UserWarning, match="label_positions.* could not be kept"):
        report = build_dataset(sources, tmp_path / "all", workers=1)
    labels = merged_labels(tmp_path / "all")
    assert (report.unmerged, labels.counts, labels.ownership.shape) == (1, [5], (1, 9, 9))
