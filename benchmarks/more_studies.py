"""Further studies with known answers: harder surfaces, skewed outcomes, few rows and clusters."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.studies import ATE, ATT, adjusting, coin, study, two_arms

MORE_STUDIES = {}


def mixed_covariates(rng, n):
    """58 correlated columns: 23 continuous, some skewed, 27 counts, 5 binary and 3 categories."""
    loadings = np.random.default_rng(1).normal(size=(6, 58)) * 0.3
    z = (rng.normal(size=(n, 6)) @ loadings + rng.normal(size=(n, 58))) / 1.25
    c = z.copy()
    c[:, 12:23] = np.exp(0.6 * z[:, 12:23])
    c[:, 23:50] = rng.poisson(np.exp(0.8 * z[:, 23:50] + np.linspace(-1.5, 2, 27)))
    c[:, 50:55] = z[:, 50:55] > np.linspace(-0.5, 1.2, 5)
    for j, levels in zip(range(55, 58), (3, 6, 16), strict=True):
        c[:, j] = np.digitize(z[:, j], np.linspace(-1.6, 1.6, levels - 1))
    return c


def random_surface(plan, c, among, terms):
    """A sum of lines, polynomials and jumps in some columns, with products of two and three."""
    reference = mixed_covariates(np.random.default_rng(2), 4000)

    def piece():
        j = plan.choice(among)
        z = np.clip((c[:, j] - reference[:, j].mean()) / reference[:, j].std(), -3, 3)
        cut = np.quantile(reference[:, j], plan.uniform(0.2, 0.8), method="lower")
        jump = 2.0 * (c[:, j] > cut)
        return [z, 0.6 * z**2, 0.25 * z**3, 1.5 * np.maximum(z, 0), jump, jump][plan.integers(6)]

    sizes = plan.choice([1, 2, 3], terms, p=[0.55, 0.3, 0.15])
    return sum(plan.normal() * np.prod([piece() for _ in range(k)], axis=0) / k for k in sizes)


def competition(plan_seed):
    """In the manner of the 2016 Atlantic Causal Inference Conference's data challenge."""

    def simulate(rng, n):
        plan, c = np.random.default_rng(plan_seed), mixed_covariates(rng, n)
        among = plan.choice(58, 14, replace=False)
        shared = random_surface(plan, c, among, 7)
        score = 0.4 * shared + 0.3 * random_surface(plan, c, among, 5)
        x = coin(rng, 0.03 + 0.9 * expit(score - np.median(score) - 0.8))
        base = 1.5 * shared + random_surface(plan, c, among, 10)
        base += np.exp(np.tanh(random_surface(plan, c, among, 3) / 2) * 1.5)
        effect = 3 + 0.8 * random_surface(plan, c, among, 5)
        y = base + rng.standard_t(10, size=n)
        columns, truths = two_arms(c, x, y, y + effect)
        for j in range(55, 58):
            columns[f"C{j}"] = np.array(list("ABCDEFGHIJKLMNOP"))[c[:, j].astype(int)]
        return columns, truths | {ATT: effect[x == 1]}

    simulate.__name__ = f"competition_{plan_seed}"
    return simulate


for plan_seed in (1, 2, 3):
    study(4800, adjusting(58), MORE_STUDIES)(competition(plan_seed))


@study(800, adjusting(4), MORE_STUDIES)
def visits(rng, n):
    """Overdispersed counts that multiply."""
    c, frailty = rng.normal(size=(n, 4)), rng.gamma(2, 0.5, size=n)
    rate = np.exp(0.5 + 0.6 * c[:, 0] + 0.4 * c[:, 1] - 0.3 * c[:, 2])
    x = coin(rng, expit(0.8 * c[:, 0] + 0.4 * c[:, 1]))
    columns, _ = two_arms(c, x, rng.poisson(rate * frailty), rng.poisson(1.4 * rate * frailty))
    return columns, {ATE: 0.4 * rate}


@study(600, adjusting(4), MORE_STUDIES)
def costs(rng, n):
    """A log-normal outcome with a skewed confounder."""
    c = np.c_[np.exp(rng.normal(size=n)), rng.normal(size=(n, 3))]
    y = np.exp(0.5 * np.log(c[:, 0]) + 0.3 * c[:, 1] + 0.7 * rng.normal(size=n))
    return two_arms(c, coin(rng, expit(0.7 * np.log(c[:, 0]) - 0.5)), y, 1.4 * y)


@study(1000, adjusting(4), MORE_STUDIES)
def kang_schafer(rng, n):
    """Only distorted covariates are seen, as in Kang and Schafer (2007)."""
    a, b, c, d = rng.normal(size=(4, n))
    seen = [np.exp(a / 2), b / (1 + np.exp(a)) + 10, (a * c / 25 + 0.6) ** 3, (b + d + 20) ** 2]
    y = 27.4 * a + 13.7 * (b + c + d) + 10 * rng.normal(size=n)
    return two_arms(np.array(seen).T, coin(rng, expit(-a + b / 2 - c / 4 - d / 10)), y, y + 10)


@study(1000, adjusting(10), MORE_STUDIES)
def friedman(rng, n):
    c = rng.random((n, 10))
    mean = 10 * np.sin(np.pi * c[:, 0] * c[:, 1]) + 20 * (c[:, 2] - 0.5) ** 2 + 10 * c[:, 3]
    y = mean + rng.normal(size=n)
    x = coin(rng, np.clip(np.sin(np.pi * c[:, 0] * c[:, 1]), 0.1, 0.9))
    return two_arms(c, x, y, y + c[:, 0] + c[:, 1])


@study(2000, adjusting(5), MORE_STUDIES)
def risk_steps(rng, n):
    c, u = rng.normal(size=(n, 5)), rng.random(n)
    score = 2 * (c[:, 0] > 0.6) + 2 * (c[:, 1] > 0) * (c[:, 2] > 0) - 1.5
    x = coin(rng, expit(0.8 * score))
    return two_arms(c, x, (u < expit(score)) * 1, (u < expit(score + 0.7)) * 1)


@study(800, adjusting(8), MORE_STUDIES)
def subgroups(rng, n):
    """The effect varies with two covariates, each by about two standard errors."""
    c = np.c_[rng.normal(size=(n, 7)), rng.random(n) < 0.3]
    y, effect = c[:, 0] + c[:, 1] + rng.normal(size=n), 1 + 0.15 * c[:, 2] + 0.35 * c[:, 7]
    columns, truths = two_arms(c, coin(rng, expit(0.5 * c[:, 0])), y, y + effect)
    older, marked = effect[c[:, 2] > 0.5], effect[c[:, 7] == 1]
    return columns, truths | {f"{ATE} :|: C2 > 0.5": older, f"{ATE} :|: C7==1": marked}


@study(1000, adjusting(3), MORE_STUDIES)
def ratings(rng, n):
    """An ordered outcome with five levels."""
    c = rng.normal(size=(n, 3))
    mood = c[:, 0] + 0.5 * c[:, 1] + rng.logistic(size=n)
    y0, y1 = (np.digitize(mood + shift, [-2, -0.5, 1, 3]) + 1 for shift in (0, 0.7))
    columns, truths = two_arms(c, coin(rng, expit(0.7 * c[:, 0])), y0, y1)
    columns["Y"] = pd.Categorical(columns["Y"], ordered=True)
    return columns, truths | {"(Y[X=1] > 3) - (Y[X=0] > 3)": (y1 > 3) * 1 - (y0 > 3)}


@study(150, adjusting(8), MORE_STUDIES)
def few_events(rng, n):
    c, u = rng.normal(size=(n, 8)), rng.random(n)
    score = -2.8 + 0.7 * c[:, 0] + 0.4 * c[:, 1]
    x = coin(rng, expit(0.6 * c[:, 0]))
    return two_arms(c, x, (u < expit(score)) * 1, (u < expit(score + 0.8)) * 1)


@study(20, adjusting(2), MORE_STUDIES)
def tiny(rng, n):
    c = rng.normal(size=(n, 2))
    y = c[:, 0] + rng.normal(size=n)
    return two_arms(c, rng.permutation(np.arange(n) % 3 == 0) * 1, y, y + 1 + rng.normal(size=n))


@study(900, adjusting(2), MORE_STUDIES)
def numbered_sites(rng, n):
    """Forty sites that come as the numbers 0 to 39."""
    c = np.c_[rng.normal(size=n), rng.integers(40, size=n)]
    level = np.random.default_rng(6).normal(size=40)[c[:, 1].astype(int)]
    y = level + c[:, 0] + 2 * rng.normal(size=n)
    return two_arms(c, coin(rng, expit(level)), y, y + 0.5)


@study(400, "{C0 C1 X} -> Y", MORE_STUDIES, options={"cluster": "school"})
def few_schools(rng, n):
    """Ten schools, four of them treated, and a covariate that describes the school."""
    school, k = np.arange(n) // 40, n // 40 + 1
    c = np.c_[rng.normal(size=n), rng.normal(size=k)[school]]
    y = 0.6 * rng.normal(size=k)[school] + c @ [1, 0.3] + rng.normal(size=n)
    columns, truths = two_arms(c, (school % 10 < 4) * 1, y, y + 1)
    return columns | {"school": school}, truths


@study(900, "{C0 X} -> Y", MORE_STUDIES, options={"cluster": "clinic"})
def clinics(rng, n):
    """Thirty clinics assigned whole, with a zero-heavy outcome."""
    clinic, k = np.arange(n) // 30, n // 30 + 1
    c = rng.normal(size=(n, 1))
    need = 0.6 * rng.normal(size=k)[clinic] + 0.5 * c[:, 0] + rng.normal(size=n)
    columns, truths = two_arms(c, clinic % 2, need.clip(0), (need + 0.5).clip(0))
    return columns | {"clinic": clinic}, truths


@study(1000, adjusting(3), MORE_STUDIES)
def curved_blanks(rng, n):
    """Two confounders have blanks, and one acts through its square."""
    c = rng.normal(size=(n, 3))
    c[:, 2] = c[:, 2] + c[:, 0] > 0
    y = c[:, 0] ** 2 + c[:, 1] + 1.5 * c[:, 2] + rng.normal(size=n)
    x = coin(rng, expit(0.6 * c[:, 0] ** 2 + c[:, 2] - 1))
    columns, truths = two_arms(c, x, y, y + 1 + 0.5 * c[:, 0])
    columns["C0"] = np.where(rng.random(n) < expit(0.3 * columns["Y"] - 2), np.nan, c[:, 0])
    columns["C2"] = np.where(rng.random(n) < 0.1 + 0.2 * x, np.nan, c[:, 2])
    return columns, truths
