"""What every document says of where a formula came from."""

from formulafit.core.constraints import Constraints
from formulafit.core.formula import Const
from formulafit.core.formula.leaves import ends
from formulafit.core.model import LEAVES, Model
from formulafit.core.wording.models import method_name


def method(model: Model) -> list[str]:
    """How it was made, and what besides the measured rows it was fitted to."""
    found = f"found by {method_name(model.family)} of formulafit"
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
    if model.guide_rows:
        sentences.append(
            f"Beside the measured rows, the search fitted {model.guide_rows:,} synthetic rows, predicted by a Gaussian "
            "process that was trained on the same rows. They count in no score."
        )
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
        sentences.append(f"A trend in a plain column is with {derived} held fixed.")
    if model.error_power:
        size = "the prediction" if model.error_power == 1 else "the square root of the prediction"
        sentences.append(f"Errors were counted relative to {size}, as they grow with it.")
    return sentences
