from pathlib import Path

import pytest

from goformer._support.commands import command_line
from goformer._support.naming import shared_name


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/jo/runs/best/", "best"),
        ("../jo/best,visits=5,patterns=/home/jo/p", "best,visits=5,patterns=p"),
        ("home/jo/best", "best"),
        ("/home/o'jo, esq/lr=0.1/net.bin (1).gz", "net.bin (1).gz"),
        (r"C:\Users\Jo Smith\OneDrive - Work\best,visits=5", "best,visits=5"),
        (r"\\server\jo\best", "best"),
        (r"runs\best", "best"),
        ("py:~/jo/mine.py:Mine,depth=2", "py:mine.py:Mine,depth=2"),
        ("py:C:/Users/jo/mine.py:Mine", "py:mine.py:Mine"),
        ("gtp:/home/jo/kg gtp -model /jo/a.gz --cfg=/jo/b", "gtp:kg gtp -model a.gz --cfg=b"),
        ("gtp:/usr/bin/python /home/jo/e.py", "gtp:python e.py"),
        (r'gtp:"C:\Jo Smith\kg.exe" gtp -model "D:\my nets\a"', 'gtp:"kg.exe" gtp -model "a"'),
        ("file:///home/jo/best", "best"),
        ("you/model@refs/pr/1,visits=5", None),
        ("https://example.org/a/b", None),
        ("gtp:gnugo --mode gtp --seed {seed}", None),
        ("", None),
    ],
)
def test_no_folder_is_shown(text, shown):
    assert shared_name(text) == (shown or text)


def test_a_local_folder_is_not_taken_for_a_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("jo smith/best").mkdir(parents=True)
    assert shared_name("jo smith/best,visits=5") == "best,visits=5"
    line = command_line(["train", "jo smith/best"], {"output": Path("jo/new"), "steps": 3})
    assert line == "goformer train best --output new --steps 3"
