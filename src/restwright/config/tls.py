"""How connections are secured."""

from typing import Self

from pydantic import Field, model_validator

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

    @model_validator(mode="after")
    def _key_has_cert(self) -> Self:
        if self.key and not self.cert:
            raise ValueError("`key` needs `cert`")
        return self
