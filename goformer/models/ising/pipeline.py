"""`pipeline("go-territory")`, for either kind of Ising model."""

from dataclasses import asdict
from typing import Any

from goformer.models.common.pipelines import GoPipeline
from goformer.models.ising.prediction import ising_territory


class GoTerritoryPipeline(GoPipeline):
    """`stones`, `ownership`, `score` and `endings`, as in `predict_territory`, in plain lists."""

    task_name = "go-territory"

    def _forward(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        seen = asdict(ising_territory(inputs["game"], self.model, **options))
        return {"result": {k: v if k == "score" else v.tolist() for k, v in seen.items()}}
