"""The TLS settings as a context. Each mistake in them is named before anything is sent."""

import ssl
from pathlib import Path

from restwright.config.tls import Tls
from restwright.errors import RestwrightError
from restwright.files import read_text


def tls_context(tls: Tls) -> ssl.SSLContext | None:
    """None if the defaults will do: loading the system's authorities takes time."""
    if tls.verify and not tls.ca and not tls.cert:
        return None
    context = ssl.create_default_context()
    if not tls.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if tls.ca:
        pem = read_text(Path(tls.ca), "tls.ca file").encode("ascii", errors="ignore").decode()  # comments may be UTF-8
        try:
            context.load_verify_locations(cadata=pem)
        except (ssl.SSLError, ValueError):
            raise RestwrightError(f"tls.ca: {tls.ca} holds no certificate.", "Give a PEM file.") from None
    if tls.cert:
        files = " and ".join(filter(None, (tls.cert, tls.key)))
        try:
            context.load_cert_chain(tls.cert, tls.key, tls.key_password or "")  # with None, OpenSSL would prompt
        except (ssl.SSLError, ValueError):
            raise RestwrightError(
                f"tls.cert: found no certificate with a matching key in {files}.",
                "Give PEM files, and tls.key_password if the key is encrypted.",
            ) from None
        except OSError as error:
            raise RestwrightError(f"tls.cert: cannot read {files}: {error.strerror}.", "Check the path.") from None
    return context
