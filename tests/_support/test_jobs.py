import pytest

from goformer import GoformerError
from goformer._support.jobs import CONTENTS, JobKind, claimed

KIND = JobKind("trial", files=("done",))


def run(folder, overwrite=False, seed=0, **contents):
    """Whether earlier work was there."""
    with claimed(folder, {"seed": seed, CONTENTS: contents}, overwrite, kind=KIND):
        was_done = (folder / "done").exists()
        (folder / "done").touch()
    return was_done


def test_a_job_goes_on_only_with_the_same_options_and_contents(tmp_path):
    assert not run(tmp_path, model="a", games="b")
    assert run(tmp_path, model="a", games="b")
    with pytest.raises(GoformerError, match=r"^model changed after"):
        run(tmp_path, model="c", games="b")
    with pytest.raises(GoformerError, match=r"other settings \(seed\)"):
        run(tmp_path, seed=1, model="a", games="b")
    assert not run(tmp_path, overwrite=True, model="a", games="b")


def test_contents_that_were_not_recorded_are_known_from_then_on(tmp_path):
    run(tmp_path)
    assert run(tmp_path, model="a")
    assert run(tmp_path, games="b")
    with pytest.raises(GoformerError, match="model changed"):
        run(tmp_path, model="c")
