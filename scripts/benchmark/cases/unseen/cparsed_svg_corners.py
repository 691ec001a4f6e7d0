"""A drawing importer expects every rectangle with one corner radius to have the other too."""

from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st


def corner_radii(document):
    try:
        root = ElementTree.fromstring(document)
    except (ElementTree.ParseError, ValueError, LookupError):
        return []
    if root.tag != "svg":
        return []
    radii = []
    for shape in root:
        if shape.tag != "rect":
            continue
        if "rx" in shape.attrib:
            radii.append((shape.get("rx").strip(), shape.get("ry").strip()))
        else:
            radii.append(("0", "0"))
    return radii


@given(st.binary())
def test_cparsed_svg_corners(document):
    corner_radii(document)
