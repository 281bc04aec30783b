"""The relationship graph for Graphviz or Mermaid. Dashed lines are the pairs that a model would be asked about."""

import re

from restwright.agents.relations import Relations
from restwright.errors import RestwrightError


def draw(relations: Relations, suffix: str) -> str:
    nodes = {name: f"n{number}" for number, name in enumerate(relations.graph.operations, 1)}
    edges = [(nodes[one], nodes[other], False) for one, other in relations.edges]
    edges += [(nodes[one], nodes[other], True) for one, other in relations.candidates()]
    if suffix.lower() in (".dot", ".gv"):
        lines = [f'  {node} [label="{_escaped(name, "&#")}"];' for name, node in nodes.items()]
        lines += [f"  {one} -- {other}{' [style=dashed]' * dashed};" for one, other, dashed in edges]
        return "\n".join(["graph operations {", "  rankdir=LR;", "  node [shape=box];", *lines, "}\n"])
    if suffix.lower() in (".mmd", ".mermaid"):
        lines = [f'  {node}["{_escaped(name, "#")}"]' for name, node in nodes.items()]
        lines += [f"  {one} {'-.-' if dashed else '---'} {other}" for one, other, dashed in edges]
        return "\n".join(["flowchart LR", *lines]) + "\n"
    raise RestwrightError(
        f"Cannot draw a graph as `{suffix}`.", "End the file's name in .dot for Graphviz, or in .mmd for Mermaid."
    )


def _escaped(text: str, entity: str) -> str:
    return re.sub(r"[^\w /{}.:-]", lambda match: f"{entity}{ord(match[0])};", text)
