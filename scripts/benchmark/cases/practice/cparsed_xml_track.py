"""A track reader expects text in the elevation element of a point, which may be empty."""

from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st


def elevations(document):
    try:
        root = ElementTree.fromstring(document)
    except (ElementTree.ParseError, ValueError, LookupError):
        return []
    if root.tag != "gpx":
        return []
    found = []
    for point in root.findall("wpt"):
        elevation = point.find("ele")
        if point.get("lat") is not None and elevation is not None:
            found.append(elevation.text.strip())
    return found


@given(st.binary())
def test_cparsed_xml_track(document):
    elevations(document)
