"""How connections are secured."""

from pydantic import Field

from restwright.config.section import Section


class Tls(Section):
    """Certificates. Paths are relative to the config file."""

    ca: str | None = None
    """A PEM file of authorities to trust, besides those of the system."""
    cert: str | None = None
    """A PEM file with the client certificate, and its key unless `key` is given."""
    key: str | None = None
    """A PEM file with the client certificate's private key."""
    key_password: str | None = Field(default=None, repr=False)
    """The password of an encrypted key."""
    verify: bool = True
    """False accepts any server certificate."""
