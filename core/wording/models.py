"""What a document calls a model."""

import re
from typing import NamedTuple

from formulafit.core.host import host


class Naming(NamedTuple):
    """For a heading, for a legend and within a sentence: "Genetic programming (GP)", "GP" and "the GP model"."""

    title: str
    name: str
    words: str


def naming(label: str) -> Naming:
    """Of a family by its name, or of a typed formula by its label."""
    if label == "typed":
        return Naming("Typed formula", "Typed formula", "the typed formula")
    if (family := host().families.get(label)) is None:
        return Naming(label, label, f"the {label}" + " formula" * ("formula" not in label))
    if not family.title:
        return Naming(label, label, f"the {label} model")
    short = found[1] if (found := re.search(r"\((.+)\)$", family.title)) else family.title
    title, name = (text[0].upper() + text[1:] for text in (family.title, short))
    return Naming(title, name, f"the {short} model")


def family_title(family: str) -> str:
    """Within a sentence: "genetic programming (GP)"."""
    found = host().families.get(family)
    return (found and found.title) or family
