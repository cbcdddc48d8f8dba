import ast
import json
from xml.etree import ElementTree

from helpers import ROOT

import goformer


def run_cell(source, names):
    """As a notebook does, it returns the value of a last expression."""
    *body, last = ast.parse(source).body
    is_shown = isinstance(last, ast.Expr)
    exec(compile(ast.Module(body + [last] * (not is_shown), []), "cell", "exec"), names)
    return eval(compile(ast.Expression(last.value), "cell", "eval"), names) if is_shown else None


def test_the_research_notebook_runs(dataset, tmp_path):
    config = goformer.GoFormerConfig(board_size=5, hidden_size=16, num_hidden_layers=2)
    goformer.GoFormerForCausalLM(config).save_pretrained(tmp_path / "tiny")
    tiny = {"RECORDS": dataset, "MODEL": tmp_path / "tiny", "SIZE": 5, "STEPS": 3, "GAMES": 2}
    names, shown = {"__name__": "notebook"}, []
    for cell in json.loads((ROOT / "examples/research.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            assert not cell["outputs"]
            shown.append(run_cell("".join(cell["source"]), names))
            if "parameters" in cell["metadata"].get("tags", ()):
                names["WORK"].rmdir()
                names |= tiny | {"WORK": tmp_path}
    assert names["after"]["nats_per_move"] != names["before"]["nats_per_move"]
    assert names["found"].predictions.shape == (len(names["decided"]["test"]), 2)
    pictures = [each._repr_svg_() for each in shown if isinstance(each, goformer.HeatMap)]
    assert [ElementTree.fromstring(svg).tag[-3:] for svg in pictures] == ["svg"] * 3
    assert names["result"].games == 2
