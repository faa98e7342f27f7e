"""Mermaid flowcharts. A node is called by its label, and its roles are classes."""

import html
import re
import unicodedata
from typing import NoReturn

from cqnb.errors import ParseError
from cqnb.graph.formats import marks
from cqnb.graph.formats.draft import PartialGraph
from cqnb.graph.formats.writing import roles_by_node
from cqnb.graph.names import LETTER
from cqnb.graph.structure import ROLES, Graph

HEADER = re.compile(
    r"\s*+(?:--- *+\n(?>[\s\S]*?\n---))?(?:\s|%%\{(?>[\s\S]*?\}%%)|%%.*+)*+"
    r"(?:flowchart(?:-elk)?|graph)(?:[ \t]++(?:T[BD]|BT|LR|RL)\b|(?=[ \t]*+\n))"
)

_GAP = re.compile(r"(?:[\s;]|%%.*+)*+")
_END = re.compile(r"[ \t]*+(?:[;\n]|%%|\Z)")
_ID = re.compile(rf"\s*+({LETTER}++(?:[-.]{LETTER}++)*+)")
_TEXT = r'(?:"[^"]*+"|[^"\[\](){}\n])*+'
_SHAPE = re.compile(rf"[ \t]*+(?:[\[({{]++|>)(?P<label>{_TEXT})[\])}}]++")
_DATA = re.compile(r'@\{(?:"[^"]*+"|[^"}])*+\}')
_DATA_LABEL = re.compile(r"""\blabel:\s*("[^"]*"|'[^']*'|[^,}]*)""")
_CLASS = re.compile(r":::(\w+(?:-\w+)*)")
_AND = re.compile(r"[ \t]*+&")
_LINK = re.compile(
    r"\s*+(?:\w++@)?(?P<tail>[<ox]?)"
    r"(?:(?P<unseen>~~~++)|(?:--|==|-\.)(?![-=.>])(?![ox]\s)[^\n]{1,500}?(?:--++|==++|\.++-)"
    r"|--++|==++|-\.++-)(?P<head>>|[ox](?!\w))?"
    r'(?:[ \t]*+\|(?:"[^"]*+"|[^|"])*+\|)?'
)
_CLASSES = re.compile(r"class[ \t]+([^;\n]+)[ \t]([\w,-]+)")
_SUBGRAPH = re.compile(rf'subgraph[ \t]+({LETTER}*)(?:"[^"]*+"|[^;\n])*')
_DECORATION = re.compile(
    r"(?:classDef|style|linkStyle|direction)[ \t]++\w[^;\n]*+|end(?=\s|;|\Z)"
    r"|click[ \t]++\w.*+|accDescr\s*+\{[^}]*+\}|acc(?:Title|Descr)\s*+:.*+"
)
_PLAIN_ID = re.compile(r"[A-Z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*")  # keywords are in lower case
_STYLES = {
    "exposure": "fill:#dbebf4,stroke:#0072b2,color:#000",
    "outcome": "fill:#0072b2,stroke:#0072b2,color:#fff",
    "adjusted": "fill:#e3e6ea,stroke:#30343a,color:#000",
    "latent": "fill:#fff,stroke:#8c939c,stroke-dasharray:4 3,color:#000",
    "intervened": "fill:#30343a,stroke:#30343a,color:#fff",
    "selected": "fill:#e3e6ea,stroke:#30343a,stroke-width:4px,color:#000",
}


def write(graph: Graph) -> str:
    """The graph as a flowchart, with a dotted two-headed link for each confound."""
    ids = {
        node: node if _PLAIN_ID.fullmatch(node) else f"n{place}"
        for node, place in graph.rank.items()
    }
    lines = [f'{ids[node]}(["{_escaped(node)}"])' for node in graph.nodes]
    lines += [f"{ids[a]} --> {ids[b]}" for a, b in graph.edges]
    lines += [f"{ids[a]} <-.-> {ids[b]}" for a, b in map(graph.ordered, graph.confounds)]
    for node, roles in roles_by_node(graph).items():
        lines += [f"class {ids[node]} {role}" for role in roles]
    lines += [f"classDef {role} {_STYLES[role]}" for role in ROLES if getattr(graph, role)]
    return "".join(["flowchart LR\n", *(f"    {line}\n" for line in lines)])


def _escaped(name: str) -> str:
    """Entity codes for all that Mermaid could take as syntax, Markdown or HTML."""
    risky = r"[\x00-\x1f!-+\-./:-@\[-^`{-\xa0]|^\s|\s\Z|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(risky, lambda sign: f"#{ord(sign[0])};", name)


def _label(written: str) -> str:
    text = written.strip()
    text = text[1:-1] if re.fullmatch(r"[/\\].*[/\\]", text) else text  # a slanted shape
    text = text.strip().strip('"')
    if text.startswith("`"):  # Markdown
        text = text.strip("`").replace("*", "")
    text = re.sub(r"<br ?/?>|\n[ \t]*", " ", text)
    text = re.sub(r"</?(?:b|i|em|strong|su[bp])>", "", text).strip()
    return re.sub(r"[#&]#?(\w+);", _entity, text)


def _entity(code: re.Match[str]) -> str:
    if re.fullmatch(r"[0-9]{1,5}", code[1]):
        return chr(int(code[1]))
    return html.unescape(f"&{code[1]};")


def read(text: str) -> Graph:
    """The graph of a text that starts with ``HEADER``."""
    return _Flowchart(text).read()


class _Flowchart:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.draft = text, 0, PartialGraph()
        self.labels: dict[str, str] = {}
        self.subgraphs: set[str] = set()
        self.linked: dict[str, int] = {}  # where each id last ends a link

    def read(self) -> Graph:
        self.take(HEADER)
        while self.take(_GAP) and self.at < len(self.text):
            if found := self.take(_CLASSES):
                for node in re.findall(r"[^\s,]+", found[1]):
                    self.classify(node, found[2])
            elif found := self.take(_SUBGRAPH):
                self.subgraphs.add(found[1])
            elif not self.take(_DECORATION):
                self.chain()
        if boxes := self.subgraphs & self.linked.keys():
            self.at = min(self.linked[box] for box in boxes)
            self.refuse("A link to a subgraph does not say which nodes it joins. Link the nodes.")
        for role, nodes in self.draft.roles.items():
            self.draft.roles[role] = nodes & self.draft.nodes
        self.draft.name_by_labels(self.labels)
        return self.draft.graph()

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def refuse(self, reason: str) -> NoReturn:
        raise ParseError(reason, self.text, self.at)

    def chain(self) -> None:
        left = self.nodes()
        while link := self.take(_LINK):
            right = self.nodes()
            if not link["unseen"]:  # such a link only arranges the drawing
                self.linked |= dict.fromkeys([*left, *right], link.start("tail"))
                if link["head"] != ">" or link["tail"] not in ("", "<"):
                    self.at = link.start("tail")
                    self.refuse(
                        "A Mermaid link needs a direction: -->, or <--> for a hidden cause."
                    )
                self.draft.link(left, "<->" if link["tail"] else "->", right)
            left = right
        if not _END.match(self.text, self.at):
            self.refuse("Expected a Mermaid link such as -->, or a new line.")

    def nodes(self) -> list[str]:
        found = [self.node()]
        while self.take(_AND):
            found.append(self.node())
        return found

    def node(self) -> str:
        if not (found := self.take(_ID)):
            self.refuse("Expected the id of a Mermaid node.")
        node = unicodedata.normalize("NFC", found[1])
        self.draft.nodes.add(node)
        if shape := self.take(_SHAPE):
            self.labels[node] = _label(shape["label"])
        elif (data := self.take(_DATA)) and (label := _DATA_LABEL.search(data[0])):
            self.labels[node] = _label(label[1].strip("'"))
        if name := self.take(_CLASS):
            self.classify(node, name[1])
        return node

    def classify(self, node: str, classes: str) -> None:
        for name in classes.lower().split(","):
            if name in marks.ROLE_OF:
                self.draft.assign(node, marks.ROLE_OF[name])
