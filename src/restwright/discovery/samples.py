"""A valid request for an operation, made without the service."""

from typing import Any

from restwright.spec import Operation
from restwright.values import Values
from restwright.values.markers import plain


def sample(operation: Operation, values: Values) -> tuple[dict[str, Any], str | None]:
    """The request's values by location, and why it is not valid if it is not."""
    request: dict[str, Any] = {}
    problem = operation.problem
    inputs = [(p.location, p.name, p.schema) for p in operation.parameters if p.required]
    if operation.body:
        request["media_type"] = operation.body.type
        inputs.append(("body", "", operation.body.schema))
    for location, name, schema in inputs:
        value = plain(values.valid(schema, name))
        if name:
            request.setdefault(location, {})[name] = value
        else:
            request[location] = value
        if violation := next(schema.violations(value, "request"), None):
            problem = problem or f"no valid {name or 'body'} was found: {violation.message}"
    return request, problem
