"""A graph as TikZ, in black and white for a paper, laid out as its picture is."""

from cqnb.graph.drawing.geometry import Bezier, Box
from cqnb.graph.drawing.layout import label_lines, layout, node_size
from cqnb.graph.drawing.picture import curves
from cqnb.graph.structure import ROLES, Graph

_CM_PER_PIXEL = 0.02
_PAGE_WIDTH = 11.7  # cm, just under the text of an article; a wider drawing is scaled down
_STYLES = {
    "plain": "draw, rounded corners=3mm, minimum size=7mm, inner xsep=2mm, align=center",
    "exposure": "very thick",
    "outcome": "very thick",
    "adjusted": "sharp corners, fill=black!12",
    "latent": "dashed",
    "intervened": "fill=black, text=white",
    "selected": "sharp corners, double",
    "arrow": "->, semithick",
    "confound": "<->, semithick, dashed",
    "severed": "black!30",
}
_ESCAPES = {
    **{sign: "\\" + sign for sign in "{}$&#%"},
    **{sign: "{" + sign + "}" for sign in "[]*-`'"},  # no ligature, and no argument of \\
    "_": r"\_",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
}
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_ESCAPES |= {
    letter: f"$\\{name}$"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
}


def tikz(graph: Graph) -> str:
    """A ``tikzpicture`` that starts with the styles it uses, so that they are easy to change."""
    boxes = {node: Box(complex(*at), *node_size(node), 19) for node, at in layout(graph).items()}
    used, lines = set(), []
    for node, place in graph.rank.items():
        styles = ["plain", *(role for role in ROLES if node in getattr(graph, role))]
        used.update(styles)
        at = _point(boxes[node].center)
        lines.append(rf"\node[{', '.join(styles)}] (n{place}) at {at} {{{_label(node)}}};")
    for (a, arrow, b), curve in curves(graph, boxes).items():
        styles, heads = (["arrow"], {b}) if arrow == "->" else (["confound"], {a, b})
        if heads.intersection(graph.intervened):
            styles.append("severed")
        used.update(styles)
        course = f"(n{graph.rank[a]}) {_course(curve)} (n{graph.rank[b]})"
        lines.append(rf"\draw[{', '.join(styles)}] {course};")
    options = [f"  {name}/.style={{{style}}}," for name, style in _STYLES.items() if name in used]
    sides = [box.center.real + side * box.width / 2 for box in boxes.values() for side in (-1, 1)]
    if (width := (max(sides, default=0) - min(sides, default=0)) * _CM_PER_PIXEL) > _PAGE_WIDTH:
        options.insert(0, f"  scale={_PAGE_WIDTH / width:.3f}, transform shape,")
    head = [r"\begin{tikzpicture}[", "  >=stealth, shorten >=1pt, shorten <=1pt,", *options, "]"]
    return "\n".join([*head, *(f"  {line}" for line in lines), "\\end{tikzpicture}\n"])


def _label(name: str) -> str:
    lines = ("".join(_ESCAPES.get(sign, sign) for sign in line) for line in label_lines(name))
    return r"\\".join(lines)


def _course(curve: Bezier) -> str:
    if abs(curve.control - (curve.start + curve.end) / 2) < 1:
        return "--"
    first, second = (_point((end + 2 * curve.control) / 3) for end in (curve.start, curve.end))
    return f".. controls {first} and {second} .."


def _point(at: complex) -> str:
    return f"({at.real * _CM_PER_PIXEL:.2f}, {0 - at.imag * _CM_PER_PIXEL:.2f})"
