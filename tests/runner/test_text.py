"""From the bytes of a file to its text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.files import decode


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_one_stray_byte_does_not_garble_the_rest(mark):
    assert decode(mark + b"the shop\x92s " + "größe".encode(), "f") == "the shop\u2019s größe"


def test_windows_text_that_happens_to_hold_a_utf8_sequence_is_still_read_as_it_was_saved():
    text = "„groß“ für Äpfel, Öl und Würste"
    assert decode(text.encode("cp1252"), "f") == text


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode(), "f") == text
