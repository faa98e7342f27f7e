"""The public face of a causal graph: it checks each question and hands it on."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any, Self

from cqnb.checks import one_of
from cqnb.errors import CqnbError
from cqnb.graph.answers import Listing, NodeSet, given_phrase, phrase
from cqnb.graph.drawing.layout import layout
from cqnb.graph.drawing.picture import Picture, draw
from cqnb.graph.estimands import calculus
from cqnb.graph.estimands.identification import Estimand, identify
from cqnb.graph.estimands.notation import Equation
from cqnb.graph.formats import objects, reading, writing
from cqnb.graph.names import Names, as_names
from cqnb.graph.reasoning import adjustment, paths, separators
from cqnb.graph.reasoning.instruments import Instrument, instruments
from cqnb.graph.reasoning.paths import Edge, Nodes, Path, Verdict
from cqnb.graph.reasoning.separators import Independence
from cqnb.graph.structure import Graph, Point

if TYPE_CHECKING:
    import graphviz
    import networkx
    import pandas as pd

    from cqnb.tables import Counts

_SHOWN_AS_PICTURE = 300  # nodes and edges; a larger graph displays as text
_PATHS_DRAWN = 200


class DAG(Graph):
    """A causal graph, from a statement, DAGitty text or DOT. It never changes.

    Questions take one name or a list of names. Where they need an exposure ``x`` and an
    outcome ``y``, these default to the nodes that have those roles.

    >>> dag = DAG("Z -> X -> Y; X <-> Y")
    >>> dag.nodes, dag.edges, dag.confounds
    (('Z', 'X', 'Y'), (('Z', 'X'), ('X', 'Y')), (('X', 'Y'),))
    """

    def __init__(self, text: str | Graph = "", latent: Names | None = ()) -> None:
        if not isinstance(text, str | Graph):
            raise CqnbError(
                f"A graph is made from text such as 'X -> Y', not {type(text).__name__}. "
                "See also DAG.from_edges and DAG.from_networkx; read a file's text first."
            )
        parts = text.to_dict() if isinstance(text, Graph) else reading.read(text)
        self.__setstate__(parts | {"latent": [*parts["latent"], *as_names(latent)]})

    def d_separated(self, x: Names, y: Names, given: Names | None = ()) -> Verdict:
        """Whether ``given`` blocks every path between ``x`` and ``y``; if not, an open path.

        >>> DAG("A -> C <- B").d_separated("A", "B", given="C")
        Are A and B d-separated given C?
          No: The path A -> C <- B is open: C is a collider and is conditioned on.
        """
        return paths.d_separated(self, *self._question(x, y, given))

    def paths(
        self,
        x: Names | None = None,
        y: Names | None = None,
        given: Names | None = (),
        *,
        open_only: bool = False,
    ) -> Listing[Path]:
        """The paths between ``x`` and ``y``, shortest first. Each says what blocks or opens it.

        >>> DAG("X <- Z -> Y").paths("X", "Y", given="Z")[0]
        X <- Z -> Y is blocked: Z is a fork and is conditioned on
        """
        xs, ys, zs = self._question(x, y, given)
        kind = "Open paths" if open_only else "Paths"
        return Listing(
            f"{kind} between {phrase(xs)} and {phrase(ys)}{given_phrase(zs)}",
            partial(paths.paths, self, xs, ys, zs, open_only=open_only),
            "They are d-separated.",
        )

    def path_edges(
        self, x: Names | None = None, y: Names | None = None, given: Names | None = ()
    ) -> tuple[set[Edge], set[Edge]]:
        """The edges on open causal paths, and those on the 200 shortest open biasing paths."""
        return paths.path_edges(self, *self._question(x, y, given))

    def implied_independencies(self, *, one_per_pair: bool = False) -> Listing[Independence]:
        """Each pair of observed nodes, with each minimal observed set that separates them.

        >>> list(DAG("A -> B -> C").implied_independencies())
        [A ⊥ C | B]
        """
        search = partial(separators.implied_independencies, self, one_per_pair=one_per_pair)
        return Listing("Implied independencies", search, "No two observed nodes can be separated.")

    def test_independencies(
        self,
        data: Any,
        *,
        alpha: float = 0.05,
        one_per_pair: bool = False,
        counts: "Counts" = None,
        kinds: Mapping[str, str] | None = None,
    ) -> "pd.DataFrame":
        """Test the implied independencies on a table, with Holm's correction: one row for each.

        Discrete columns get a stratified chi-squared test, and others a linear one.
        """
        from cqnb.graph.data.independence import independence_tests

        return independence_tests(self, data, alpha, one_per_pair, counts, kinds)

    def markov_blanket(self, node: str) -> NodeSet:
        """The observed nodes that hold all that the others can tell about a node."""
        return separators.markov_blanket(self, self.node(node))

    def adjustment_sets(
        self,
        x: Names | None = None,
        y: Names | None = None,
        effect: str = "total",
        *,
        include: Names = (),
        exclude: Names = (),
    ) -> Listing[NodeSet]:
        """The minimal sets to adjust for, for the ``"total"`` or the ``"direct"`` effect.

        Every set holds ``include`` and avoids ``exclude``. An empty set means "adjust for nothing".

        >>> list(DAG("X <- A -> B -> Y <- X").adjustment_sets("X", "Y"))
        [{A}, {B}]
        """
        xs, ys, held = self._question(x, y, include)
        effect = one_of("effect", effect, adjustment.EFFECTS)
        return Listing(
            f"Minimal adjustment sets for the {effect} effect of {phrase(xs)} on {phrase(ys)}",
            partial(adjustment.adjustment_sets, self, xs, ys, effect, held, self.select(exclude)),
            "No set of observed nodes removes the bias.",
        )

    def is_adjustment_set(
        self,
        x: Names | None = None,
        y: Names | None = None,
        given: Names | None = None,
        effect: str = "total",
    ) -> Verdict:
        """Whether adjusting for ``given`` (by default the adjusted nodes) identifies the effect."""
        xs, ys, zs = self._question(x, y, self.adjusted if given is None else given)
        effect = one_of("effect", effect, adjustment.EFFECTS)
        return adjustment.is_adjustment_set(self, xs, ys, zs, effect)

    def front_door_sets(self, x: Names | None = None, y: Names | None = None) -> Listing[NodeSet]:
        """The minimal sets that carry the whole effect and meet the front-door criterion."""
        xs, ys = self._question(x, y)
        return Listing(
            f"Minimal front-door sets for the effect of {phrase(xs)} on {phrase(ys)}",
            partial(adjustment.front_door_sets, self, xs, ys),
            "No set of observed nodes carries the whole effect and is free of confounding.",
        )

    def instruments(self, x: Names | None = None, y: Names | None = None) -> Listing[Instrument]:
        """The instruments for the effect of ``x`` on ``y``, each with a set to condition on.

        >>> list(DAG("Z -> X -> Y; X <-> Y; Z <- W -> Y").instruments("X", "Y"))
        [Z given W]
        """
        xs, ys = self._question(x, y)
        if len(xs + ys) > 2:
            raise CqnbError("Instruments need one exposure and one outcome. Name one of each.")
        return Listing(
            f"Instruments for the effect of {phrase(xs)} on {phrase(ys)}",
            partial(instruments, self, *xs, *ys),
            "No observed node is linked to the outcome through the exposure alone.",
        )

    def do(self, nodes: Names, *more: str) -> Self:
        """The graph after an intervention: no arrow or confound points into these nodes.

        >>> DAG("Z -> X -> Y; X <-> Y").do("X").edges
        (('X', 'Y'),)
        """
        forced = self.select([*as_names(nodes), *more])
        return self.cut(into=forced).replace(intervened=self.intervened + forced)

    def factorization(self, do: Names = ()) -> Equation:
        """The Markov factorisation or, with ``do``, the truncated one.

        >>> DAG("X -> M -> Y").factorization(do="M")
        P(X, Y | do(M)) = P(X) P(Y | M)
        """
        return calculus.factorization(self, self.select([*self.intervened, *as_names(do)]))

    def do_rule(
        self, rule: int, y: Names, z: Names, *, do: Names = (), given: Names = ()
    ) -> calculus.RuleCheck:
        """Check a rule of do-calculus for ``z`` in the probability of ``y``.

        Rule 1 ignores an observation of ``z``, rule 2 treats doing ``z`` as seeing it, and
        rule 3 ignores doing ``z``. ``do`` and ``given`` stay on both sides of the equation.

        >>> DAG("X -> Y").do_rule(2, "Y", "X")
        Does rule 2 give P(Y | do(X)) = P(Y | X)?
          Yes: With the arrows out of X removed, X and Y are d-separated.
        """
        number = int(one_of("rule", rule, ["1", "2", "3"]))
        return calculus.do_rule(self, number, *self._question(y, z, do, given))

    def identify(
        self, x: Names | None = None, y: Names | None = None, given: Names | None = ()
    ) -> Estimand:
        """The formula for P(y | do(x), given) in observed probabilities; false if none exists.

        >>> print(DAG("X -> M -> Y; X <-> Y").identify("X", "Y"))
        P(Y | do(X)) = Σ_{M} P(M | X) Σ_{X'} P(Y | X', M) P(X')
        """
        return identify(self, *self._question(x, y, given))

    def _question(self, x: Names | None, y: Names | None, *more: Names | None) -> list[Nodes]:
        """Check the sets of nodes in a question: two that are needed, then any others."""
        sets = [self.exposure if x is None else x, self.outcome if y is None else y, *more]
        checked = [self.select(names) for names in sets]
        if not (checked[0] and checked[1]):
            raise CqnbError("Name the nodes on both sides, or mark an exposure and an outcome.")
        for first, second in combinations(checked, 2):
            if shared := self.ordered(set(first).intersection(second)):
                raise CqnbError(f"{phrase(shared)} is named twice. Give each node only one part.")
        return checked

    def layout(self) -> dict[str, Point]:
        """Each node's place in pixels, from ``positions`` or else by Graphviz."""
        return layout(self)

    def picture(
        self,
        paths: Path | Iterable[Path] | None = (),
        *,
        given: Names = (),
        do: Names = (),
        title: str = "",
    ) -> Picture:
        """Draw the graph with ``paths`` highlighted, ``given`` boxed and arrows into ``do`` cut."""
        shown = [paths] if isinstance(paths, Path) else list(islice(paths or (), _PATHS_DRAWN + 1))
        if not all(isinstance(path, Path) for path in shown):
            raise CqnbError("The paths to draw must come from dag.paths(...) or an answer's .path.")
        if len(shown) > _PATHS_DRAWN:
            title = f"{title} (Only the first {_PATHS_DRAWN} paths are marked.)".strip()
        return draw(self, shown[:_PATHS_DRAWN], self.select(given), self.select(do), title)

    @property
    def statement(self) -> str:
        """The graph as a statement that reads back with its roles, but not its positions."""
        return writing.statement(self)

    def to_dagitty(self) -> str:
        """The graph as DAGitty text, with roles and positions."""
        return writing.dagitty(self)

    def to_dot(self) -> str:
        """The graph as DOT, with roles and positions."""
        return writing.dot(self)

    def to_graphviz(self) -> "graphviz.Digraph":
        """The graph as a ``graphviz.Digraph``."""
        return objects.to_graphviz(self)

    def to_networkx(self) -> "networkx.DiGraph":
        """A DiGraph of the arrows, with confounds in ``.graph["confounds"]`` and roles on nodes."""
        return objects.to_networkx(self)

    @classmethod
    def from_networkx(cls, graph: "networkx.DiGraph") -> Self:
        """Read a networkx DiGraph, with any attributes that ``to_networkx`` writes."""
        return cls.from_edges(**objects.from_networkx(graph))

    @property
    def _is_small(self) -> bool:
        return len(self.nodes + self.edges + self.confounds) <= _SHOWN_AS_PICTURE

    def __repr__(self) -> str:
        if self._is_small:
            return f"DAG({self.statement!r})"
        sizes = map(len, (self.nodes, self.edges, self.confounds))
        return "<DAG of {:,} nodes, {:,} arrows and {:,} confounds>".format(*sizes)

    def _repr_svg_(self) -> str | None:
        return self.picture().svg if self._is_small else None

    def _repr_mimebundle_(self, *args: Any, **options: Any) -> dict[str, str]:
        picture = self.picture()._repr_mimebundle_() if self._is_small else {}
        return {"text/plain": repr(self), **picture}
