"""Work off the interface's thread, where only the newest request matters."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_THREAD_NAME = "cqnb workbench"


class Superseded(Exception):
    """Raised inside a task once a newer one has taken its place."""


@dataclass(eq=False)
class Task:
    """One piece of work and, once ``done``, its ``value`` or its ``error``."""

    started: bool = False  # the work may set this, once it is past its preparations
    done: bool = False
    superseded: bool = False
    value: Any = None
    error: Exception | None = None

    def check(self) -> None:
        """Abandon the work if it is outdated."""
        if self.superseded:
            raise Superseded


class Worker:
    """Runs one task at a time, on a thread that lives only while there is work.

    ``finished`` hears of a task only if it is still the newest. It runs under the lock, so no
    newer task can arrive meanwhile.
    """

    def __init__(self, lock: threading.Condition, finished: Callable[[Task], None]) -> None:
        self.task: Task | None = None
        self._lock, self._finished = lock, finished
        self._waiting: tuple[Task, Callable[[Task], Any]] | None = None
        self._running = False

    @property
    def busy(self) -> bool:
        """Whether the newest task has yet to finish."""
        return self.task is not None and not self.task.done

    def submit(self, work: Callable[[Task], Any]) -> None:
        """Run ``work`` in place of all earlier tasks."""
        with self._lock:
            self.cancel()
            self.task = Task()
            self._waiting = self.task, work
            self._start()

    def cancel(self) -> None:
        """Forget the newest task, and ask it to stop."""
        with self._lock:
            if self.task:
                self.task.superseded = True
            self.task = self._waiting = None
            self._lock.notify_all()

    def _start(self) -> None:
        if self._waiting and not self._running:
            arguments, self._waiting, self._running = self._waiting, None, True
            threading.Thread(
                target=self._run, args=arguments, name=_THREAD_NAME, daemon=True
            ).start()

    def _run(self, task: Task, work: Callable[[Task], Any]) -> None:
        try:
            task.value = work(task)
        except Exception as error:  # kept for the panel: no cell could show it
            task.error = error
        with self._lock:
            task.done, self._running = True, False
            self._start()
            self._lock.notify_all()
            if not task.superseded:
                self._finished(task)


def join_threads(timeout: float) -> None:
    """Wait for each worker's thread to end, but no longer than ``timeout`` seconds."""
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join(timeout)
