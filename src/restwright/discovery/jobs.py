"""Creations that answer 202 and point at a job, which names the new record once it is done."""

from restwright.discovery.graph import Graph
from restwright.discovery.shapes import HOLE
from restwright.runner import Outcome
from restwright.spec import Operation


def job_reader(graph: Graph, creator: Operation, accepted: Outcome) -> Operation | None:
    """The operation that a 202's Location leads to, if that is not the record itself."""
    if accepted.status != 202:
        return None
    segments = str(accepted.view["headers"].get("location", "")).partition("?")[0].strip("/").split("/")
    for start in range(len(segments) - 1):  # past the host and the base path
        reader = graph.at((*segments[start:-1], HOLE)).get("GET")
        if reader and reader is not graph.creates[creator].read:
            return reader
    return None
