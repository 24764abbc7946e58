"""`formulafit demo`."""

from pathlib import Path

import click

from formulafit.cli.display import heading, say
from formulafit.cli.fit import fit
from formulafit.cli.options import command, out_option


@command("Try it on a table of 1,030 concrete tests.")
@out_option("Folder for the results; `formulafit-demo` by default.", default="formulafit-demo")
def demo(out: Path) -> None:
    """Find a formula for the strength of concrete, from a table that comes with formulafit."""
    from formulafit.core.saving.files import write_file
    from formulafit.tables.demo import DEMO_CREDIT, DEMO_FILE, DEMO_TARGET

    say(DEMO_CREDIT)
    click.get_current_context().invoke(fit, data=DEMO_FILE, targets=(DEMO_TARGET,), out=out)
    copy = out / DEMO_FILE.name
    if not copy.exists():
        write_file(copy, DEMO_FILE.read_bytes())
    heading("Next")
    say(f"Open {out / 'model.xlsx'}, or try:", "  ")
    click.echo(f'  formulafit predict "{out / "model.json"}" "{copy}"')
    click.echo(f'  formulafit fit "{copy}" --target strength --family m5p --out "{out / "m5p"}"')
