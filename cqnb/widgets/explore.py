"""Predict, then try: a question, a few controls, and a result that follows them."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import traitlets

from cqnb.charts.style import BLUE
from cqnb.errors import CqnbError, listing, unknown
from cqnb.widgets.chart_view import ChartView
from cqnb.widgets.live import bundled
from cqnb.widgets.poster import Poster


def explore(
    function: Callable[..., object],
    /,
    *,
    question: str = "",
    answer: str = "",
    start: Mapping[str, object] | None = None,
    labels: Mapping[str, str] | None = None,
    **controls: object,
) -> "Explorer":
    """Show ``function(**values)`` under a question, and redraw it as the controls move.

    The function returns a chart, a graph, a table, text, or a list of them. Each control is
    ``(low, high)`` or ``(low, high, step)`` for a slider, a list (or a dict of label to value)
    for a choice, or ``True`` or ``False`` for a switch.

    A control starts at its value in ``start``, else at the function's default, else at the middle
    of a slider or the first choice. ``labels`` words the controls; ``answer`` is folded away
    below the result. An error at the start is raised; later ones show in place of the result.

    >>> explorer = explore(lambda n: f"{2**2**n} types", n=(0, 4), start={"n": 1})
    >>> explorer.values = {"n": 3}
    >>> explorer.result
    '256 types'
    """
    start, labels = start or {}, labels or {}
    for name in [*start, *labels]:
        if name not in controls:
            raise CqnbError(unknown("control", name, controls))
    if not callable(function):
        raise CqnbError(f"explore needs a function to call, not a {type(function).__name__}.")
    signature = inspect.signature(function)
    try:
        signature.bind(**controls)
    except TypeError as error:
        raise CqnbError(f"The controls must match the function's arguments: {error}.") from None
    inputs = {name: _control(name, form) for name, form in controls.items()}
    defaults = {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if name in inputs and inputs[name].position(parameter.default) is not None
    }
    return Explorer(function, inputs, {**defaults, **start}, labels, question, answer)


@dataclass(frozen=True)
class _Slider:
    low: float
    high: float
    step: float

    @property
    def digits(self) -> int:
        exponents = [Decimal(f"{x:.10g}").as_tuple().exponent for x in (self.low, self.step)]
        return max(0, *(-int(exponent) for exponent in exponents))

    @property
    def first(self) -> float:
        return self.value(self.low + round((self.high - self.low) / self.step) // 2 * self.step)

    def value(self, position: float) -> float:
        return round(position) if isinstance(self.step, int) else float(round(position, 12))

    def position(self, value: Any) -> float | None:
        return float(value) if _is_number(value) and self.low <= value <= self.high else None

    def text(self, position: float) -> str:
        return f"{position:.{self.digits}f}"

    def allowed(self) -> str:
        return f"a number from {self.low} to {self.high}"

    def description(self) -> dict[str, Any]:
        return {"kind": "slider", **vars(self), "digits": self.digits}


@dataclass(frozen=True)
class _Choice:
    options: list[str]
    values: list[Any]
    kind: str = "choice"
    first: int = 0

    def value(self, position: float) -> Any:
        return self.values[int(position)]

    def position(self, value: Any) -> float | None:
        for index, option in enumerate(self.values):
            if option is value or (isinstance(option, Real | str | tuple) and option == value):
                return index
        return self.options.index(value) if value in self.options else None

    def text(self, position: float) -> str:
        return self.options[int(position)]

    def allowed(self) -> str:
        return f"one of {listing(self.options)}"

    def description(self) -> dict[str, Any]:
        return {"kind": self.kind, "options": self.options}


def _control(name: str, form: Any) -> _Slider | _Choice:
    if isinstance(form, bool):
        return _Choice(["no", "yes"], [False, True], "switch", int(form))
    if isinstance(form, tuple) and all(_is_number(part) for part in form):
        return _slider(name, form)
    if isinstance(form, Iterable) and not isinstance(form, str) and (options := list(form)):
        values = list(form.values()) if isinstance(form, Mapping) else options
        return _Choice([_option_text(option) for option in options], values)
    raise CqnbError(
        f"Give {name} as (low, high, step), a list of options, True or False, not {form!r}."
    )


def _slider(name: str, form: tuple[Any, ...]) -> _Slider:
    number: Any = int if all(isinstance(part, Integral) for part in form) else float
    match [number(part) for part in form if math.isfinite(part)]:
        case [low, high] if low < high and len(form) == 2:
            fine = 10.0 ** math.floor(math.log10((high - low) / 20))
            return _Slider(low, high, 1 if number is int else fine)
        case [low, high, step] if 0 < step <= high - low and len(form) == 3:
            return _Slider(low, high, step)
    raise CqnbError(
        f"The slider {name} needs (low, high) or (low, high, step) with room for a step, "
        f"not {form!r}. To choose among these numbers, give them as a list."
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _option_text(option: object) -> str:
    return ("no", "yes")[option] if isinstance(option, bool) else str(option)


class Explorer(ChartView):
    """The widget that ``explore`` returns. ``result`` is what the function last gave or raised."""

    _esm, _css = bundled("explore.js"), bundled("explore.css")
    question = traitlets.Unicode().tag(sync=True)
    answer = traitlets.Unicode().tag(sync=True)
    controls: traitlets.List[dict[str, Any]] = traitlets.List().tag(sync=True)
    positions = traitlets.Dict().tag(sync=True)

    def __init__(
        self,
        function: Callable[..., object],
        inputs: Mapping[str, _Slider | _Choice],
        start: Mapping[str, object],
        labels: Mapping[str, str],
        question: str,
        answer: str,
    ) -> None:
        self._function, self._inputs = function, inputs
        positions = {name: control.first for name, control in inputs.items()} | self._placed(start)
        self.result = function(**self._values_at(positions))
        controls = [
            {"name": name, "label": labels.get(name, name.replace("_", " ")), **form.description()}
            for name, form in inputs.items()
        ]
        super().__init__(
            self.result, question=question, answer=answer, controls=controls, positions=positions
        )
        self.observe(self._redraw, "positions")

    @property
    def values(self) -> dict[str, Any]:
        """The controls' values. Assigning some of them moves those controls."""
        return self._values_at(self.positions)

    @values.setter
    def values(self, values: Mapping[str, object]) -> None:
        self._move(self._placed(values))

    def _perform(self, request: dict[str, Any]) -> None:
        self._move(request["positions"])

    def _move(self, positions: Mapping[str, float]) -> None:
        with self.hold_sync():  # so that the page gets a setting only with its result
            self.positions = {**self.positions, **positions}

    def _depicted(self) -> object:
        return self.positions, self.results

    def _values_at(self, positions: Mapping[str, float]) -> dict[str, Any]:
        return {name: control.value(positions[name]) for name, control in self._inputs.items()}

    def _placed(self, values: Mapping[str, object]) -> dict[str, float]:
        positions = {}
        for name, value in values.items():
            if name not in self._inputs:
                raise CqnbError(unknown("control", name, self._inputs))
            if (position := self._inputs[name].position(value)) is None:
                raise CqnbError(f"{name} must be {self._inputs[name].allowed()}, not {value!r}.")
            positions[name] = position
        return positions

    def _redraw(self, _change: object) -> None:
        try:
            self.result = self._function(**self.values)
            self.show(self.result)
        except Exception as error:  # the reader's next move may well mend it
            self.result = error
            self.show(error)

    def _heading(self) -> Poster:
        poster = Poster()
        poster.text(
            "PREDICT, THEN TRY (run the notebook to move the controls)", size=11, color=BLUE
        )
        poster.text(self.question, size=15)
        for control in self.controls:
            name = control["name"]
            value = self._inputs[name].text(self.positions[name])
            poster.text(f"{control['label']}: {value}", color="#5c636b")
        return poster
