"""What every document says of where a formula came from."""

from formulafit.core.constraints import Constraints
from formulafit.core.formula import Const
from formulafit.core.formula.leaves import ends
from formulafit.core.model import LEAVES, Model
from formulafit.core.wording.messages import listed
from formulafit.core.wording.models import family_title
from formulafit.core.wording.numbers import exact


def method(model: Model) -> list[str]:
    """How it was made, and what besides the measured rows it was fitted to."""
    found = f"found by the {family_title(model.family)} method of formulafit"
    typed = model.family == "typed"
    sentence = {
        "fitted": f"was {found}" + f", with seed {model.seed}" * (model.seed is not None),
        "typed": "was typed, and "
        + ("its constants were" if "train" in model.scores else "nothing in it was")
        + " fitted",
        "recalibrated": f"was {'typed' if typed else found}, and its constants were later recalibrated on new rows",
        "tidied": f"was {'typed' if typed else found}, and was later tidied: shortened, with its constants adjusted",
        "factored": f"was {'typed' if typed else found}, and multiplied by a safety factor",
        "edited": "was edited after it was saved, so the scores of the original are not its own",
    }[model.origin]
    sentences = [f"The formula {sentence}."]
    if model.origin == "fitted":
        sentences += held(model)
    elif model.origin == "typed" and model.error_power:
        sentences.append("They minimise the squares of ln(measured/predicted).")
    elif model.origin == "factored":
        sentences.append(model.split)
    sentences += guided(model)
    trees = (ends(node) for node in (model.formula.result, *(step.node for step in model.formula.steps)))
    if not typed and any(len(leaves) > 1 and all(isinstance(leaf.node, Const) for leaf in leaves) for leaves in trees):
        sentences.append(LEAVES)
    return sentences


def held(model: Model) -> list[str]:
    """What a search took from the data unasked: trends, and how errors count.

    The trends are those of what the search saw, which on a base or a scale is only the factor.
    """
    trends, knowledge = model.trends or Constraints(), model.constraints.knowledge
    ways = [
        f"{verb} with {', '.join(model.symbols.get(header, header) for header in headers)}"
        for verb, headers in (("rises", trends.increasing), ("falls", trends.decreasing))
        if headers
    ]
    subject = model.target.symbol
    if knowledge.base or knowledge.dimensional:
        subject += f", divided by {'the known formula' if knowledge.base else 'its scale'},"
    sentences = [f"The data show that {subject} {' and '.join(ways)}; no formula goes against that."] * bool(ways)
    if ways and knowledge.dimensional:
        sentences.append("Each of these trends is with the other dimensionless groups held fixed.")
    elif ways and knowledge.derived:
        derived = ", ".join(column.header for column in knowledge.derived)
        sentences.append(f"A trend in a plain column leaves aside its part in {derived}.")
    if model.error_power:
        size = "the prediction" if model.error_power == 1 else "the square root of the prediction"
        sentences.append(f"Errors were counted relative to {size}, as they grow with it.")
    return sentences


def guided(model: Model) -> list[str]:
    return [
        f"Beside the measured rows, the search fitted {model.guide_rows:,} synthetic rows, predicted by a Gaussian "
        "process that was trained on the same rows. They count in no score."
    ] * bool(model.guide_rows)


def demands(model: Model) -> list[str]:
    """What the user asked of the formula."""
    asked, knowledge, names = model.constraints, model.constraints.knowledge, model.symbols
    needs = [
        f"{verb} {listed([names.get(header, header) for header in headers])}"
        for verb, headers in (
            ("never fall with", asked.increasing),
            ("never rise with", asked.decreasing),
            ("use", asked.require),
        )
        if headers
    ]
    needs += [
        f"stay {side} {exact(end)}"
        for side, end in (("at or above", asked.lower), ("at or below", asked.upper))
        if end is not None
    ]
    derived = listed([column.header for column in knowledge.derived])
    units = {column.header: column.unit for column in (*model.inputs, *knowledge.derived, model.target)}
    references = [
        f"{names.get(h, h)} over {exact(value)} {units.get(h, '')}".strip() for h, value in knowledge.references
    ]
    sentences = {
        f"Derived inputs were offered too: {derived}.": knowledge.derived,
        "What was fitted is a correction factor on a known base formula.": knowledge.base,
        "The formula was made dimensionally consistent, as a function of dimensionless groups"
        + f", which could include {listed(references)}" * bool(references)
        + ".": knowledge.dimensional,
        f"Over the ranges of the data, the formula had to {listed(needs)}.": needs,
    }
    return [sentence for sentence, applies in sentences.items() if applies]
