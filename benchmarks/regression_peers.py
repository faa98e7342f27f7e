"""Other estimates of the average effect of X on Y, adjusted for all the other columns.

Each returns the estimate and the ends of its 95% interval. Install the peers with
``pip install --group peers``.
"""

import numpy as np
import pandas as pd

Interval = tuple[float, float, float]


def _arrays(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    covariates = pd.get_dummies(table.drop(columns=["X", "Y"]), drop_first=True)
    return tuple(np.array(part, dtype=float) for part in (covariates, table["X"], table["Y"]))


def _summary(draws: np.ndarray) -> Interval:
    return draws.mean(), *np.quantile(draws, [0.025, 0.975])


def least_squares(table: pd.DataFrame) -> Interval:
    import statsmodels.api as sm

    covariates, x, y = _arrays(table)
    fit = sm.OLS(y, np.c_[x, np.ones(len(x)), covariates]).fit(cov_type="HC2")
    return fit.params[0], *fit.conf_int()[0]


def double_ml(table: pd.DataFrame) -> Interval:
    """DoubleML's interactive model with LightGBM's boosted trees, cross-fitted in five folds."""
    from doubleml import DoubleMLData, DoubleMLIRM
    from lightgbm import LGBMClassifier, LGBMRegressor

    covariates, x, y = _arrays(table)
    options = {"verbose": -1, "n_jobs": 1}
    data = DoubleMLData.from_arrays(covariates, y, x)
    fit = DoubleMLIRM(data, LGBMRegressor(**options), LGBMClassifier(**options)).fit()
    return fit.coef[0], *fit.confint().to_numpy()[0]


def causal_forests(table: pd.DataFrame) -> Interval:
    """stochtree's Bayesian causal forests, with 10 warm-start and 400 MCMC sweeps."""
    from stochtree import BCFModel

    covariates, x, y = _arrays(table)
    model, options = BCFModel(), {"num_threads": 1, "random_seed": 1}
    model.sample(covariates, x, y, num_gfr=10, num_mcmc=400, general_params=options)
    return _summary(model.tau_hat_train.mean(axis=0))


def bambi(table: pd.DataFrame, formula: str) -> Interval:
    """Bambi with nutpie, four chains on one core, and the effect averaged over the rows."""
    import bambi as bmb

    model = bmb.Model(formula, table)
    trace = model.fit(inference_method="nutpie", chains=4, cores=1, progressbar=False)
    arms = [model.predict(trace, data=table.assign(X=x), inplace=False) for x in (0, 1)]
    means = [arm["posterior"]["mu"].to_numpy().mean(axis=-1) for arm in arms]
    return _summary(means[1] - means[0])
