"""A media sniffer assumes that a tagged sound file always has a data chunk."""

from hypothesis import given
from hypothesis import strategies as st

IMAGES = (b"\x89PNG", b"GIF89a", b"\xff\xd8\xff")
FORMS = {b"WAVE": "sound", b"AVI ": "video", b"WEBP": "image"}


def sniff(blob):
    if blob.startswith(IMAGES):
        return "image", 0
    body = blob.removeprefix(b"RIFF")
    if len(body) == len(blob):
        return "unknown", 0
    kind = FORMS.get(body[4:8], "unknown")
    if kind != "sound" or not body.count(b"fmt "):
        return kind, 0
    _, tagged, tags = body.rpartition(b"LIST")
    if tagged and tags.endswith(b"INFO"):
        return kind, blob.rindex(b"data") + 8
    return kind, blob.find(b"data") + 8


@given(st.binary())
def test_ccompare_media_sniffer(blob):
    sniff(blob)
