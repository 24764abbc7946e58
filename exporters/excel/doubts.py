"""What is known against a prediction, in the same words on every sheet."""

from formulafit.core.model import Model

NOT_POSITIVE = "Predicted at or below 0. "
OUTSIDE = "Outside the training range"
FAR = "Far from any training row"
MOVED = "Rows that the formulas read were sorted or moved. Undo that."


def doubts(model: Model, prediction: str, outside: str, far: str, fine: str) -> str:
    """A formula for the words. `outside` and `far` are tests, or empty; `fine` is what it says if nothing is amiss."""
    positive = model.target.is_positive
    text = f'IF({prediction}<=0,"","{fine}")' if positive else f'"{fine}"'
    for test, words in ((far, FAR), (outside, OUTSIDE)):
        text = f'IF({test},"{words}",{text})' if test else text
    return f'IF({prediction}<=0,"{NOT_POSITIVE}","")&{text}' if positive else text
