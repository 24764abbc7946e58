"""The searches beside Operon, gplearn, Weka's M5P and XGBoost. Needs the `benchmark` extra, Java and Weka.

    python benchmarks/search run DATA RESULTS.jsonl --workers 2
    python benchmarks/search report RESULTS.jsonl --plot size_accuracy.png

DATA holds `tables/` and `feynman_equations.csv`. Each fit is appended to RESULTS as it ends, and a second
`run` does only what is missing.
"""

import json
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import click

# Before numpy loads, here and in the workers: every fit gets one core.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
sys.path.append(str(Path(__file__).parents[1]))

from parts import PARTS, SOLITARY, Job, jobs, perform

RESULTS = click.argument("results", type=click.Path(dir_okay=False, path_type=Path))


def read(results: Path) -> dict[tuple[str, ...], dict]:
    """The last record of each part, method and case."""
    lines = results.read_text(encoding="utf-8").splitlines() if results.exists() else []
    return {(r["part"], r["method"], r["case"]): r for r in map(json.loads, lines)}


def work_through(pending: list[Job], data: Path, results: Path, **pool_options: int) -> int:
    """Returns how many fits failed."""
    failed = 0
    pool = ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), **pool_options)
    try:
        futures = {pool.submit(perform, job, data): job for job in pending}
        for number, future in enumerate(as_completed(futures), 1):
            job = futures[future]
            if error := future.exception():
                failed += 1
            else:
                with results.open("a", encoding="utf-8") as stream:
                    stream.write(json.dumps(job._asdict() | future.result()) + "\n")
            click.echo(f"{number}/{len(pending)} {' '.join(job[:3])} {f'FAILED: {error!r}' if error else ''}", err=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return failed


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@RESULTS
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), help="Only these parts.")
@click.option("--method", "methods", multiple=True, help="Only these methods, such as gp, gp@30 or operon.")
@click.option("--case", "case", default="", help="Only the cases whose name holds this, such as slump/0.")
@click.option("--seconds", default=10.0, show_default=True, help="For a fit of a table; other parts scale with it.")
@click.option("--law-seconds", default=3.0, show_default=True, help="For a fit of a Feynman equation.")
@click.option("--workers", default=1, show_default=True, help="Single-core fits at once.")
@click.option("--again", is_flag=True, help="Replace the chosen results, instead of keeping those that exist.")
def run(data, results, parts, methods, case, seconds, law_seconds, workers, again) -> None:
    """Run the fits that RESULTS lacks."""
    chosen = [
        job
        for job in jobs(data, seconds, law_seconds)
        if job.part in (parts or PARTS) and job.method in (methods or [job.method]) and case in job.case
    ]
    known = read(results)
    if again:
        known = {key: record for key, record in known.items() if key not in {job[:3] for job in chosen}}
        results.write_text("".join(json.dumps(record) + "\n" for record in known.values()), encoding="utf-8")
    pending = [job for job in chosen if known.get(job[:3], {}).get("budget") != job.budget]
    click.echo(f"{len(pending)} fits, with budgets of {sum(job.budget for job in pending) / 60:.0f} min", err=True)
    failed = work_through([job for job in pending if job.part not in SOLITARY], data, results, max_workers=workers)
    alone = [job for job in pending if job.part in SOLITARY]
    failed += work_through(alone, data, results, max_workers=1, max_tasks_per_child=1)
    sys.exit(f"{failed} fits failed." if failed else 0)


@main.command()
@RESULTS
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw size against accuracy here.")
def report(results, plot) -> None:
    """Print the results as Markdown."""
    import pandas as pd
    from plot import draw
    from report import sections

    records = pd.DataFrame(read(results).values())
    if records.empty:
        sys.exit(f"{results} holds no results.")
    click.echo("\n\n".join(sections(records)))
    if plot:
        draw(records, plot)


if __name__ == "__main__":
    main()
