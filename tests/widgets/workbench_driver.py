"""Work a Workbench with the messages that its front end sends, without a browser."""

import json

import numpy as np
import pandas as pd

import cqnb

ATE = "Y[X=1] - Y[X=0]"
AGREEING = {"X0Y0": 20, "X1Y1": 20}


def _study(n=1200):
    """The dose adds 2 a unit, the diet 1 and the drug 3, and X adds 2 at site b only."""
    rng = np.random.default_rng(1)
    age, site = rng.normal(50, 10, n), rng.choice(["a", "b"], n)
    x, dose = rng.random(n) < 1 / (1 + np.exp((50 - age) / 15)), rng.uniform(0, 10, n)
    arm = rng.choice(["usual", "diet", "drug"], n)
    y = age / 5 + 2 * dose + (arm == "diet") + 3 * (arm == "drug") + 2 * x * (site == "b")
    columns = {"age": age, "site": site, "X": x, "dose": dose, "arm": arm}
    design = {"w": np.where(site == "b", 9.0, 1.0), "village": np.arange(n) % 40}
    return pd.DataFrame(columns | design | {"Y": y + rng.normal(size=n)})


STUDY = _study()


class Driver:
    def __init__(self, *arguments, **options):
        self.bench = cqnb.Workbench(*arguments, **options)
        self.editor = self.bench.editor

    def act(self, action, **details):
        """Do something in the panel, and return its refusal, if any."""
        return _send(self.bench, {"action": action, **details}).get("refusal")

    def draw(self, kind, **details):
        assert "refusal" not in _send(self.editor, {"type": kind, **details})

    def tab(self, name):
        assert self.act("show_tab", tab=name) is None
        self.bench.wait(120)
        assert self.bench._panel.get("tab") == name, self.status
        return json.loads(json.dumps(self.bench._panel, allow_nan=False))

    @property
    def status(self):
        self.bench.wait(120)
        return self.bench._status

    @property
    def cards(self):
        return self.tab("queries")["cards"]

    def mean(self, query=ATE):
        return self.bench.fit.query(query)["mean"].item()

    def counts(self):
        return self.bench.data.set_index("event")["count"].to_dict()


def _send(widget, request):
    replies = []
    widget.send = replies.append
    widget._handle_custom_msg({"id": 1, **request}, [])
    del widget.send
    return replies[-1]
