"""Whether an exchange contradicts the document. Code decides this, never a model."""

from dataclasses import dataclass

from restwright.coverage.routing import Router
from restwright.coverage.sent import Sent
from restwright.runner.pages import dig
from restwright.runner.secrets import REDACTED
from restwright.scenario import MISSING, Exchange
from restwright.spec import is_json

_UNAVAILABLE = (501, 502, 503, 504)


@dataclass(frozen=True)
class Contradiction:
    reason: str
    field: str = ""  # of the response. Without one, the status itself is wrong


def contradiction(exchange: Exchange, router: Router) -> Contradiction | None:
    if not (match := router.match(exchange.method, exchange.url)):
        return None
    operation, status = match[0], exchange.status
    if status >= 500 and status not in _UNAVAILABLE:
        return Contradiction(f"{operation.name} answers {status}")
    if not exchange.ok or not exchange.is_json:
        return None
    sent = Sent(exchange, match[1])
    for media in (media for media in operation.bodies[:1] if is_json(media.type) and is_json(sent.media_type)):
        for fault in media.schema.violations(sent.body(), "request"):
            # Coercing or ignoring bad input is a matter of taste. Storing it is not.
            stored = dig(exchange.body, fault.path)  # type: ignore[arg-type]
            if fault.path and stored not in (MISSING, None, REDACTED) and stored == fault.value:
                return Contradiction(f"{operation.name} stores a {fault.path[-1]} that breaks `{fault.keyword}`")
    response = operation.response(status)
    for fault in response.json.violations(exchange.body) if response and response.json else ():
        names = [key for key in fault.path if isinstance(key, str)]
        if names and REDACTED not in str(fault.value if fault.keyword != "required" else ""):
            return Contradiction(
                f"{operation.name} answers with a {names[-1]} that breaks `{fault.keyword}`", names[-1]
            )
    return None
