"""Who a request is sent as."""

from restwright.config import Config
from restwright.runner.encoding import Request
from restwright.runner.secrets import Secrets, basic_login
from restwright.scenario import Role

_WRONG = "aW52YWxpZDppbnZhbGlk"  # "invalid:invalid", so that it is well-formed for Basic too


class Users:
    def __init__(self, config: Config) -> None:
        self._users = list(config.users.values())
        self.names = list(config.users)
        self.secrets = Secrets()
        self.logins = set(self.names)  # names under which the service may know the testers
        for user in self._users:
            for name, value in user.headers.items():
                self.secrets.add_header(name, value)
                self.logins |= {basic_login(value)[0]} - {""}

    def has(self, role: Role) -> bool:
        return len(self._users) >= {"second": 2, "invalid": 1}.get(role, 0)

    def sign(self, request: Request, role: Role) -> Request:
        """A copy of the request with the role's credentials."""
        headers = self._users[role == "second"].headers if self._users and role != "anonymous" else {}
        if role == "invalid":
            headers = {name: f"{value.rpartition(' ')[0]} {_WRONG}".strip() for name, value in headers.items()}
        taken = {name.lower() for name in headers}
        own = {name: value for name, value in request.headers.items() if name.lower() not in taken}
        return Request(request.method, request.path, request.query, own | headers, request.body)
