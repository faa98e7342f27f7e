"""Keeps a fit and a description of it in step with the newest state. It knows no widgets."""

import concurrent.futures.thread  # noqa: F401  Its exit hook must be registered before ours.
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakSet

from cqnb.errors import LimitError, counted, listing
from cqnb.model.fit import Fit
from cqnb.widgets.live import explained
from cqnb.widgets.workbench.findings import Findings
from cqnb.widgets.workbench.state import State
from cqnb.widgets.workbench.tabs import TABS, sampling
from cqnb.widgets.workbench.worker import Task, Worker, join_threads

_FIT_WAIT = 0.35  # seconds to wait for a fit before describing the bench without it
_COMPILING = "Preparing the sampler… This is slow only the first time after installing."
_TYPES_ONLY = (
    "The workbench fits only by types. For regression, pass its editor.dag to cqnb.make_model in a "
    "cell and update that."
)

_sessions: "WeakSet[Session]" = WeakSet()


def _stop_all() -> None:
    """End every fit, so that Python neither waits for one nor shuts down underneath it."""
    for session in _sessions:
        session.cancel()
    join_threads(timeout=1)


# Not `atexit`, whose hooks run only once the sampler's threads have finished their jobs.
threading._register_atexit(_stop_all)  # type: ignore[attr-defined]


class Session:
    """Fits in the background, and calls ``publish`` with the status and any new description.

    The status is ``working`` from an edit until the description of that edit is complete.
    """

    def __init__(self, state: State, publish: Callable[..., None]) -> None:
        self.findings = Findings(state)
        self.tab, self.notice = "queries", ""
        self.node: str | None = None
        self._publish = publish
        self._lock = threading.Condition()
        self._fitter = Worker(self._lock, self._take("fit"))
        self._diagrammer = Worker(self._lock, self._take("structure"))
        self._pymc_fitter = Worker(self._lock, self._take("pymc"))
        self._describer = Worker(self._lock, self._described)
        self._workers = [self._fitter, self._diagrammer, self._pymc_fitter, self._describer]
        _sessions.add(self)

    def change(self, state: State, notice: str = "") -> None:
        """Follow an edit, and refit if it changed the model or the data."""
        with self._lock:
            self.notice = notice
            if self._fitter.task and state.fits_like(self.findings.state):
                self.findings = replace(self.findings, state=state)
            else:
                self.cancel()
                self.findings = self.findings.outdated_by(state)
                self._fitter.submit(partial(self._fit, state))
            self._describe()

    def move(self, state: State) -> None:
        """Follow an edit that changes nothing in the panel."""
        with self._lock:
            self.findings = replace(self.findings, state=state)

    def show(self, tab: str | None = None, node: str | None = None) -> None:
        """Turn to another tab or node."""
        with self._lock:
            self.tab, self.node = tab or self.tab, node or self.node
            if tab or self.tab == "model":
                self._describe()

    def refit_with_pymc(self) -> None:
        """Sample the same posterior with PyMC, beside the fast fit."""
        with self._lock:
            if not self._pymc_fitter.busy:
                self._pymc_fitter.submit(partial(self._fit, self.findings.state, sampler="pymc"))
                self.findings = replace(self.findings, pymc=Task())
                self._describe()

    def wait(self, timeout: float | None = None, *, only_fit: bool = False) -> bool:
        """Wait until no work is left. Return whether that happened in time."""
        workers = [self._fitter] if only_fit else self._workers
        with self._lock:
            return self._lock.wait_for(lambda: not any(w.busy for w in workers), timeout)

    def cancel(self) -> None:
        """Stop all work."""
        with self._lock:
            for worker in self._workers:
                worker.cancel()

    def _fit(self, state: State, task: Task, sampler: str = "fast") -> Fit | None:
        model, cases, last_report = state.model, state.cases, time.monotonic()
        if not cases.size:
            return None

        def progress(share: float) -> None:
            nonlocal last_report
            with self._lock:
                task.check()
                task.started = True
                if time.monotonic() > last_report + _FIT_WAIT:
                    last_report = time.monotonic()
                    if sampler == "fast":
                        self._publish({"kind": "working", "text": "Fitting…", "share": share})
                    elif not self._describer.busy:
                        self._publish(self._status() | {"share": share})

        return model.update(
            cases, method="types", sampler=sampler, progress=progress, seed=state.start.seed
        )

    def _take(self, part: str) -> Callable[[Task], None]:
        def take(task: Task) -> None:
            self.findings = replace(self.findings, **{part: task})  # type: ignore[arg-type]
            self._describe()

        return take

    def _describe(self) -> None:
        findings, tab, node = self.findings, self.tab, self.node
        if tab == "pymc" and not self._diagrammer.task:
            self._diagrammer.submit(lambda _: sampling.structure(findings.state))

        def describe(task: Task) -> dict[str, Any]:
            if not findings.fit.done:
                with self._lock:
                    self._lock.wait_for(lambda: task.superseded, _FIT_WAIT)
            task.check()
            return {"tab": tab, **TABS[tab](findings, node)}

        self._describer.submit(describe)
        self._publish({"kind": "working", "text": "Fitting…" if self._fitter.busy else "Working…"})

    def _described(self, task: Task) -> None:
        if task.error:
            self._publish({"kind": "failed", "text": explained(task.error)}, {})
        else:
            self._publish(self._status(), task.value)

    def _status(self) -> dict[str, Any]:
        findings, fitting = self.findings, self._fitter.task
        if fitting and not fitting.done:
            return {"kind": "working", "text": "Fitting…" if fitting.started else _COMPILING}
        if not findings.state.dag.observed:
            return {"kind": "prior", "text": "Nothing is drawn yet"}
        if isinstance(findings.fit.error, LimitError):
            return {"kind": "failed", "text": f"{findings.fit.error} {_TYPES_ONLY}"}
        if findings.fit.error:
            return {"kind": "failed", "text": explained(findings.fit.error)}
        if (fit := findings.fit.value) is None:
            return {"kind": "prior", "text": "No data, so this is the prior. Add cases under Data."}
        cases = findings.state.cases
        text = f"Fitted to {counted(cases.size, 'case')}"
        if cases.unobserved:
            text += f" · no data on {listing(cases.unobserved, 3)}"
        if self._pymc_fitter.busy:
            return {"kind": "done", "text": f"{text} · PyMC is sampling…"}
        return {"kind": "done", "text": f"{text} · converged, R-hat {fit.convergence.rhat:.3f}"}
