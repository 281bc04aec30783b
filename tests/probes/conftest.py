import pytest

from restwright.engine import proof


@pytest.fixture(autouse=True)
def impatient_proofs(monkeypatch):
    """No service here lags, unless its test sets a longer patience."""
    monkeypatch.setattr(proof, "PATIENCE", 0.01)
