"""Times millrace against its peers. Exits with 1 if a result is wrong, but never for a time."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from . import gpu, graph, hdf5, mi, output, python, ranks, selection, svm
from .job import Bench, Case

JOBS: dict[str, dict[str, Case]] = {
    "svm": svm.CASES,
    "mi": mi.CASES,
    "hdf5": hdf5.CASES,
    "select": selection.CASES,
    "graph": graph.CASES,
    "python": python.CASES,
    "gpu": gpu.CASES,
    "mpi": ranks.CASES,
}


def choose(words: list[str]) -> dict[str, Case]:
    """The cases that `words` ask for: each job's name, then those of its cases, or none for all of them."""
    asked: dict[str, list[str]] = {}
    job = None
    for word in words or [job for job in JOBS if job not in ("gpu", "mpi")]:
        if word in JOBS:
            job = word
            asked.setdefault(job, [])
        elif job and word in JOBS[job]:
            asked[job].append(word)
        else:
            cases = f", and the cases of {job} are {', '.join(JOBS[job])}" if job else ""
            sys.exit(f"error: unknown name {word!r}. The jobs are {', '.join(JOBS)}{cases}")
    return {name: JOBS[job][name] for job, names in asked.items() for name in names or JOBS[job]}


def options() -> argparse.Namespace:
    """The command line."""
    target = Path(os.environ.get("CARGO_TARGET_DIR", "target"))
    parser = argparse.ArgumentParser("python -m testbench.benchmarks", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="JOB [CASE ...]", help=f"jobs: {', '.join(JOBS)} (default: all but gpu and mpi)"
    )
    for flag, default, what in [
        ("--millrace", "release/millrace", "the binary to time"),
        ("--data", "benchmark/data", "the folder that keeps packages and input files"),
        ("--out", "benchmark", "the folder for results.json and leads.svg"),
    ]:
        parser.add_argument(flag, type=Path, default=target / default, metavar="PATH", help=f"{what} (%(default)s)")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="each time is the best of N (%(default)s)")
    parser.add_argument("--prepare", action="store_true", help="only write the input files and list the cases")
    args = parser.parse_intermixed_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if not args.prepare and not args.millrace.is_file():
        parser.error(f"{args.millrace} is not there: build it, or name the binary with --millrace")
    return args


def main() -> None:
    """Runs the chosen cases, with progress on standard error and the tables on standard output."""
    args = options()
    tables: output.Tables = {}
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.millrace.resolve(), args.data, Path(scratch), args.runs)
        for name, case in choose(args.names).items():
            print(f"{name}: {case.prepare(bench)}", file=sys.stdout if args.prepare else sys.stderr, flush=True)
            if args.prepare:
                continue
            for row in case.measure(bench):
                lead = f", lead {row.lead:.2f}" if row.peers else ""
                print(f"    {row.table}: {row.seconds:.3g} s{lead}", file=sys.stderr)
                tables.setdefault(row.table, {})[name] = row
                faults += [f"error: {name}: {fault}" for fault in row.faults]
            args.out.mkdir(parents=True, exist_ok=True)
            output.write_json(tables, args.out / "results.json")
    if tables:
        print(output.markdown(tables))
        output.write_chart(tables, args.out / "leads.svg")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
