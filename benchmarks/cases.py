"""The reference cases of ``tests/reference/posteriors.json``, as models."""

import json
from pathlib import Path
from typing import Any

import cqnb

_FILE = Path(__file__).parents[1] / "tests" / "reference" / "posteriors.json"
CASES: dict[str, Any] = {case["name"]: case for case in json.loads(_FILE.read_text())["cases"]}


def model_of(case: dict[str, Any]) -> cqnb.Model:
    model = cqnb.make_model(case["statement"]).set_restrictions(case.get("restrictions", []))
    model = model.set_priors(distribution="uniform")
    if case["name"] == "three_parents_default":
        model = model.set_priors(1 / 16, node="Y")
    for prior in case.get("priors", []):
        model = model.set_priors(prior["alphas"], node=prior["node"])
    return model
