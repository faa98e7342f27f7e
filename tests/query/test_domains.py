"""Labels, numbers, rules and means in the query language."""

import re

import pytest
from pytest import approx, raises

import cqnb
from cqnb import CqnbError, ParseError, Query, UndefinedError, make_model
from cqnb.query.domains import ANY_NUMBER, BINARY, Domain
from cqnb.query.questions import questions

DOMAINS = {
    "arm": Domain(("usual", "diet", "drug"), labelled=True, ordered=False),
    "grade": Domain(("low", "mid", "high"), labelled=True),
    "sex": Domain((1, 2), labelled=True),
    "smokes": Domain(("no", "yes")),
    "stage": Domain((0, 1, 2)),
    "dose": ANY_NUMBER,
    "drug": BINARY,
    "Y": ANY_NUMBER,
}
# The same nodes, with the numbers that stand for their labels.
NUMBERS = {node: Domain(domain.values) for node, domain in DOMAINS.items()}


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ('Y[arm="drug"]', "Y[arm=2]"),
        ("Y[arm='diet'] :|: 'usual' != arm", "Y[arm=1] :|: 0 != arm"),
        ("Y[arm=diet]", "Y[arm=1]"),
        ('Y :|: "drug" == arm', "Y :|: 2 == arm"),
        ('Y[stage="drug"]', "Y[stage=drug]"),
        ('grade[dose=-2.5] >= "mid"', "grade[dose=-2.5] >= 1"),
        ("grade[drug=1] > grade", "grade[drug=1] > grade"),
        ("Y[arm=arm[drug=0]]", "Y[arm=arm[drug=0]]"),
        ('Y[sex="2"] :|: sex==1', "Y[sex=2] :|: sex==1"),
        ('Y[smokes="yes"] - smokes', "Y[smokes=1] - smokes"),
        ("(Y[arm=.] > 0)", "Y[arm=0] > 0 | Y[arm=1] > 0 | Y[arm=2] > 0"),
        ("Y[stage=min(stage+1, 2), dose=dose/2]", "Y[stage=min(stage+1, 2), dose=dose/2]"),
        ("mean(Y :|: drug==1) :|: dose > 3", "mean(Y :|: drug==1) :|: dose > 3"),
        ("mean(Y :|: drug==1)", "Y :|: drug==1"),
        (cqnb.decreasing("stage", "Y"), "Y[stage=1] < Y[stage=0] | Y[stage=2] < Y[stage=1]"),
        (
            cqnb.non_increasing(y="Y", x="grade"),
            "Y[grade=1] <= Y[grade=0] & Y[grade=2] <= Y[grade=1]",
        ),
        (cqnb.ate("stage", "Y"), "Y[stage=1] - Y[stage=0]"),
        (cqnb.att("arm", "Y", values=("usual", "drug")), "Y[arm=2] - Y[arm=0] :|: arm==2"),
        (cqnb.ate("drug", "grade", outcome="high"), "(grade[drug=1]==2) - (grade[drug=0]==2)"),
        (
            cqnb.natural_direct("dose", ["arm", "drug"], "Y", values=(0, 0.5)),
            "Y[dose=.5, arm[dose=0], drug[dose=0]] - Y[dose=0, arm[dose=0], drug[dose=0]]",
        ),
    ],
)
def test_labels_stand_for_their_places(text, meaning):
    assert questions(DOMAINS, text)[0].formula == questions(NUMBERS, meaning)[0].formula


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("sex[drug=1] - sex[drug=0]", "Say which one counts, as in (sex==2)"),
        ("arm", "Say which one counts"),
        ("Y[dose=grade]", "Say which one counts"),
        ("Y[arm=1]", '"usual", "diet" or "drug", never 1'),
        ('Y[arm="drugs"]', "not 'drugs'"),
        (cqnb.ate("sex", "Y"), "only be set to 1 or 2. A named query takes two as values="),
        ('arm > "diet"', "no order"),
        ("arm == grade", "Write one of those"),
        ("Y[stage=stage+1]", "min and max"),
        ("stage == 3", "0, 1 or 2, never 3"),
        ("Y :|: dose", "true or false"),
        ("(Y[dose=.] > 0)", "any number"),
        ("mean(Y) - Y", "put mean() round"),
        ("mean(mean(Y))", "cannot stand"),
        ("Y :|: dose > mean(dose)", "cannot stand"),
        ("abs(Y :|: drug)", "Only mean()"),
    ],
)
def test_what_has_no_meaning_is_refused(text, hint):
    with raises(ParseError, match=re.escape(hint)):
        questions(DOMAINS, text)


def test_means_are_compared_at_each_draw():
    model = make_model("X -> Y").set_parameters([0.1, 0.2, 0.3, 0.4], node="Y")
    asked = [
        cqnb.risk_ratio("X", "Y"),
        cqnb.ate("X", "Y"),
        cqnb.odds_ratio("X", "Y"),
        "mean(Y :|: X==1) - mean(Y :|: X==0)",
        "mean(Y[X=1]) / mean(Y[X=0]) :|: Y[X=0]==1",
    ]
    assert model.query(asked)["mean"].tolist() == approx([7 / 6, 0.1, 14 / 9, 0.1, 2 / 3])
    draws = model.query_draws([asked[0], "Y[X=1]", "Y[X=0]"], draws=20).values[0]
    assert draws[:, 0] == approx(draws[:, 1] / draws[:, 2])
    with raises(UndefinedError, match="divides by a mean"):
        model.query("mean(Y) / mean(X[Y=1] - X)")
    with raises(CqnbError, match="no value for one case"):
        model.query(asked[0], case_level=True)


def test_the_wald_ratio_is_the_complier_effect_without_defiers():
    model = make_model("Z -> X -> Y; X <-> Y").set_restrictions(cqnb.decreasing("Z", "X"))
    model = model.set_parameters(model.draw_parameters(1))
    ratio, compliers = model.query([cqnb.wald("Z", "X", "Y"), cqnb.late("Z", "X", "Y")])["mean"]
    assert ratio == approx(compliers)


def test_means_in_latex():
    latex = Query("mean(Y :|: X==1) / mean(Y > 0)").latex
    assert latex == r"\mathbb{E}\left[Y \mid X = 1\right] / \Pr\left(Y \gt 0\right)"
