"""Flags made from option classes, and the arguments that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from formulafit.core.settings import Described, describe, make_settings, pairs

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
PATH = click.Path(path_type=Path, readable=False)
measured_option = click.option(
    "--target", metavar="COL", help="The measured column, if its header differs from the model's."
)


class ListingCommand(click.Command):
    """Lets a repeatable option whose metavar ends in `...` take several words: `--inputs cement water age`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        listing = {flag for p in self.params if (p.metavar or "").endswith("...") for flag in p.opts}
        expanded: list[str] = []
        current = None
        for word in args:
            if word.startswith("-"):
                current = word if word in listing else None
            elif current and expanded[-1] != current:
                expanded.append(current)
            expanded.append(word)
        return super().parse_args(ctx, expanded)


class _Flag(click.Option):
    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        """The usual spelling alone."""
        return f"{' / '.join(self.opts[:1] + self.secondary_opts)} {self.metavar or ''}".strip(), self.help or ""


def command(summary: str) -> Callable[[Command], click.Command]:
    return click.command(cls=ListingCommand, short_help=summary)


def flags(**classes: type) -> Decorator:
    """Adds a flag for each field of each class, and hands the command an instance under that keyword."""
    described = {keyword: describe(cls) for keyword, cls in classes.items()}

    def adding(function: Command) -> Command:
        @functools.wraps(function)
        def with_options(**given: Any) -> Any:
            made: dict[str, Any] = {}
            for keyword, cls in classes.items():
                values = {option.name: given.pop(option.name) for option in described[keyword]}
                made[keyword] = make_settings(cls, {k: v for k, v in values.items() if v not in (None, ())})
            return function(**given, **made)

        for option in reversed([option for found in described.values() for option in found]):
            _flag(option)(with_options)
        return with_options

    return adding


def _flag(option: Described) -> Decorator:
    names = [f"--{flag}" for flag in option.flags]
    if option.kind == "switch":
        on, off = names[0], f"--no-{option.flags[0]}"
        name = {"false": on, "true": off}.get(option.default, f"{on}/{off}")
        value = {} if "/" in name else {"flag_value": name == on}
        return click.option(name, option.name, cls=_Flag, is_flag=True, default=None, help=option.help, **value)
    repeated = option.kind != "value"
    note = " May be repeated." * (repeated and not option.metavar.endswith("..."))
    note += f" Default: {option.default}." * (option.default not in ("", "none"))
    shape: dict[str, Any] = {"metavar": option.metavar, "multiple": repeated, "nargs": option.nargs}
    return click.option(*names, option.name, cls=_Flag, help=option.help + note, **shape)


def pairs_option(flag: str, name: str, metavar: str, help: str) -> Decorator:
    """An option that takes several words NAME=VALUE, and hands the command a dict."""
    return click.option(
        flag, name, multiple=True, metavar=f"{metavar} ...", help=help, callback=lambda _, __, texts: pairs(texts, flag)
    )


def out_option(help: str, **more: Any) -> Decorator:
    return click.option("--out", type=PATH, metavar="DIR", help=help, **more)


def model_argument(function: Command) -> Command:
    """Adds MODEL and --pick, and hands the command the loaded `model` and its `model_path`."""

    @click.argument("model_path", metavar="MODEL", type=PATH)
    @click.option("--pick", type=int, metavar="SIZE", help="Use the front's best formula of at most this size.")
    @functools.wraps(function)
    def loading(model_path: Path, pick: int | None, **options: Any) -> Any:
        from formulafit import load

        model = load(model_path)
        return function(model=model if pick is None else model.pick(pick), model_path=model_path, **options)

    return loading
