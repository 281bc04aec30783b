"""Learning how to use a service: its resources, a recipe for each operation, and each resource's traits."""

from restwright.discovery.client import Client
from restwright.discovery.drafting import Draft
from restwright.discovery.fields import Field
from restwright.discovery.graph import Graph
from restwright.discovery.instances import Instance
from restwright.discovery.resources import Resource

__all__ = ["Client", "Draft", "Field", "Graph", "Instance", "Resource"]
