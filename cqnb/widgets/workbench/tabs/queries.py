"""The results: each query's answer, and whether the graph identifies the effect."""

from contextlib import suppress
from typing import Any

from cqnb.errors import CqnbError, ParseError, listing
from cqnb.query.named import ate
from cqnb.query.parser import parse
from cqnb.widgets.workbench import curves, questions
from cqnb.widgets.workbench.curves import AnswerCurve
from cqnb.widgets.workbench.findings import Findings
from cqnb.widgets.workbench.questions import LabeledQuery
from cqnb.widgets.workbench.state import State

_LONE_CHART_HEIGHT = 230
_LABELS = {
    "posterior": "Posterior",
    "prior": "Prior",
    "before": "Previous answer",
    "pymc": "PyMC",
    "truth": "Truth",
}


def describe(findings: Findings) -> dict[str, Any]:
    state = findings.state
    asked = {question.text for question in state.questions}
    offers = questions.on_offer(state.dag, *state.roles) if state.roles else []
    named = [(entry, questions.question(entry)) for entry in offers]
    cards = [card(findings, question) for question in state.questions]
    if len(cards) == 1 and "chart" in cards[0]:
        cards[0]["chart"]["height"] = _LONE_CHART_HEIGHT
    return {
        "cards": cards,
        "named": [{"entry": entry, "label": q.label} for entry, q in named if q.text not in asked],
        "example": str(ate(*(state.roles or ("X", "Y")))),
    }


def headline(findings: Findings) -> dict[str, Any] | None:
    """The first answer in brief, so that edits in other tabs show their consequence too."""
    first = [card(findings, question) for question in findings.state.questions[:1]]
    return first[0] | {"chart": None} if first and first[0].get("answer") else None


def card(findings: Findings, question: LabeledQuery) -> dict[str, Any]:
    """One query with its answer, or its error, or neither while there is no fit."""
    label, text = question
    heading: dict[str, Any] = {"label": label, "text": text}
    try:
        parse(text)
        if findings.fit.error or not findings.state.has_model:
            return heading
        shown = {source: findings.curve(source, text) for source in ["prior", *findings.fits]}
    except ParseError as error:
        return heading | {"error": {"reason": error.reason, "offset": error.offset}}
    except CqnbError as error:
        return heading | {"error": {"reason": str(error), "offset": None}}
    if pair := questions.average_effect(text):
        heading["verdict"] = _identification(findings.state, *pair)
    answer = None
    if findings.fit.done:
        curve = findings.answers[text] = shown.get("posterior", shown["prior"])
        answer = {
            "mean": curve.text(curve.mean),
            "spread": f"± {curve.text(curve.sd)}",
            "interval": f"95% interval {curve.text(curve.low)} to {curve.text(curve.high)}",
            "source": "posterior" if "posterior" in shown else "prior",
        }
    if before := findings.before.get(text):
        shown = {"before": before} | shown
    if findings.state.world:
        with suppress(CqnbError):  # the simulated world may lack the query's nodes
            shown["truth"] = AnswerCurve.of(findings.state.world.query(text)["mean"])
    legend = [
        {"source": source, "label": name, "mean": shown[source].text(shown[source].mean)}
        for source, name in _LABELS.items()
        if source in shown
    ]
    return heading | {"answer": answer, "legend": legend, "chart": curves.chart(shown)}


def _identification(state: State, x: str, y: str) -> dict[str, str]:
    """Whether enough cases would reveal the effect. A node without data counts as latent."""

    def not_identified(text: str) -> dict[str, str]:
        return {"kind": "warning", "title": "Not identified.", "text": text}

    dag = state.dag
    unseen = state.cases.unobserved if state.has_cases else []
    if missing := [node for node in (x, y) if node in unseen]:
        return not_identified(f"There are no data on {listing(missing)}.")
    if dag.replace(latent=[*dag.latent, *unseen]).identify(x, y):
        text = "If the graph is right, enough complete cases reveal it."
        return {"kind": "good", "title": "Identified.", "text": text}
    if unseen and dag.identify(x, y):
        return not_identified(f"It would be with data on {listing(unseen)} too.")
    return not_identified("Even with endless data, the prior has a say.")
