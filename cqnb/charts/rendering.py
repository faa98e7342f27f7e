"""Charts that draw without a network.

Altair's own renderers fetch scripts, or send a Vega-Lite version that JupyterLab does not know.
These charts send version 5, which JupyterLab ships, and a PNG for viewers without JavaScript.
"""

from base64 import b64encode
from functools import cache
from typing import Any, TypeVar

import altair as alt
import vl_convert
from altair.utils import update_nested

from cqnb.charts.style import CONFIG

ChartT = TypeVar("ChartT", bound=alt.TopLevelMixin)

_SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"


def offline(chart: ChartT) -> ChartT:
    """Give any Altair chart cqnb's style and make it draw offline, also when combined."""
    result = chart.copy(deep=False)
    if not isinstance(result, _Offline):
        kind: type = type(chart)
        object.__setattr__(result, "__class__", _offline_class(kind))
    return result


def specification(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """The styled Vega-Lite 5 specification of a chart, with its data inside."""
    with alt.data_transformers.enable("default", max_rows=None):
        return {**offline(chart).to_dict(validate=False), "$schema": _SCHEMA}


def picture(spec: dict[str, Any]) -> bytes:
    """Render a specification as a PNG, fetching nothing."""
    return vl_convert.vegalite_to_png(spec, allowed_base_urls=[])


class _Offline:
    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the plain chart, as this one's class was made at run time."""
        plain: object = object.__new__(type(self).__bases__[-1])
        vars(plain).update(vars(self))
        return offline, (plain,)

    def to_dict(self, *args: Any, **options: Any) -> dict[str, Any]:
        spec = super().to_dict(*args, **options)  # type: ignore[misc]
        if "$schema" in spec:  # only the outermost chart may hold a config
            own = {**spec.get("config", {})}
            if own.get("view") == {"continuousWidth": 300, "continuousHeight": 300}:
                del own["view"]  # Altair's default, not the user's choice
            spec["config"] = update_nested(CONFIG, own, copy=True)
        return spec

    def _repr_mimebundle_(self: Any, *args: Any, **options: Any) -> dict[str, Any]:
        spec = specification(self)
        return {
            "text/plain": "<Chart>",
            "application/vnd.vegalite.v5+json": spec,
            "image/png": b64encode(picture(spec)).decode(),
        }


@cache
def _offline_class(base: Any) -> type:
    def staying_offline(name: str) -> Any:
        return lambda *args, **options: offline(getattr(base, name)(*args, **options))

    combiners = ["__or__", "__and__", "__add__", "facet", "repeat"]
    methods = {name: staying_offline(name) for name in combiners if hasattr(base, name)}
    return type(base.__name__, (_Offline, base), methods)
