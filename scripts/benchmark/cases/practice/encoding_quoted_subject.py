"""A mail filter checks a subject for line breaks before it decodes the quoted words."""

import binascii

from hypothesis import given
from hypothesis import strategies as st


def decode_word(word):
    if not (word.startswith(b"=?") and word.endswith(b"?=")):
        return word
    parts = word[2:-2].split(b"?")
    if len(parts) != 3 or parts[0].lower() != b"utf-8" or parts[1].upper() != b"Q":
        return word
    return binascii.a2b_qp(parts[2], header=True)


def forwarded_header(subject):
    if b"\r" in subject or b"\n" in subject:
        subject = b"(no subject)"
    return b"Subject: Fwd: " + b" ".join(map(decode_word, subject.split(b" ")))


@given(st.binary())
def test_encoding_quoted_subject(subject):
    assert b"\r\n" not in forwarded_header(subject)
