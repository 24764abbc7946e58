"""The options in a message, as flags."""

from typing import Any

from formulafit.core.commandline import flag_words, typed
from formulafit.core.reading import ReadOptions
from formulafit.core.settings import Described, describe
from formulafit.core.wording.messages import spell
from formulafit.fitting.options import FitOptions
from formulafit.study.options import StudyOptions


def spelled(message: str) -> str:
    return spell(message, _flag)


def _flag(name: str, value: Any) -> str:
    known = (
        option for cls in (ReadOptions, FitOptions, StudyOptions) for option in describe(cls) if option.name == name
    )
    return typed(flag_words(next(known, Described(name, flags=(name.replace("_", "-"),))), value))
