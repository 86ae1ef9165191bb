#!/usr/bin/env python3
"""Runs Curlew's studies, collects them, and predicts scaling. See docs/clusters.md."""

import argparse
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import machine
import results
import scaling
from batch import Job, plan_jobs
from model import Link, Model, is_loopback
from results import FINISHED, Row
from settings import BadInput
from study import load_study

CAN_PLOT = importlib.util.find_spec("matplotlib") is not None


def split_overrides(words: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those of the study, and those of the machine."""
    if not all("=" in word for word in words):
        raise BadInput("--set takes KEY=VALUE")
    pairs = dict(word.split("=", 1) for word in words)
    of_machine = {key: pairs.pop(key) for key in machine.KEYS if key in pairs and key != "options"}
    return pairs, of_machine


def submit(job: Job, command: tuple[str, ...], folder: Path) -> bool:
    if not shutil.which(command[0]):
        raise BadInput(f"{command[0]} is not on the PATH; the scripts are in {folder}")
    return subprocess.run([*command, f"{job.name}.sh"], cwd=folder).returncode == 0


def run(args: argparse.Namespace) -> bool:
    of_study, of_machine = split_overrides(args.set)
    study, host = load_study(args.study, of_study), machine.load_machine(args.machine, of_machine)
    folder = (args.out or Path("results") / study.path.stem).resolve()
    program = Path(shutil.which(args.program) or args.program).absolute()
    jobs = plan_jobs(study, host, program, folder)
    if args.dry_run:
        print("\n".join(f"==> {folder / job.name}.sh <==\n{job.script}" for job in jobs))
        return True
    if not shutil.which(program):
        raise BadInput(f"{program} is not a program; build Curlew, or name it with --program")
    folder.mkdir(parents=True, exist_ok=True)
    results.save_plan(folder, study.kind, [launch for job in jobs for launch in job.launches])
    for job in jobs:
        (folder / f"{job.name}.sh").write_text(job.script)
    if args.no_submit:
        print(f"The scripts are in {folder}")
        return True
    accepted = []
    for job in jobs:
        left = [launch for launch in job.launches if results.inspect(folder, launch)[0] != FINISHED]
        print(f"{job.name}: {len(left)} of {len(job.launches)} points to run", flush=True)
        for launch in left:
            (folder / f"{launch.name}.status").unlink(missing_ok=True)
        if left:
            accepted.append(submit(job, host.scheduler.submit, folder))
    if not host.scheduler.prefix:
        return collect(argparse.Namespace(folder=folder))
    print(f"When the jobs are done: {sys.argv[0]} collect {folder}" if all(accepted) else "A job was not accepted")
    return all(accepted)


def draw(folder: Path, title: str, kind: str, curves: list[list[Row]]) -> list[Path]:
    if not CAN_PLOT or not curves:
        return []
    import plots  # slow to load, and of no use before there are results

    if kind == "verification":
        return plots.plot_errors(folder, curves)
    if kind == "fixed":
        return plots.plot_fixed(folder, title, curves)
    return plots.plot_scaling(folder, title, kind, curves)


def present_scaling(folder: Path, title: str, kind: str, rows: list[Row]) -> list[Path]:
    curves = scaling.find_curves(kind, rows)
    print(title, *(scaling.summarize(kind, curve) for curve in curves), sep="\n  ")
    return draw(folder, title, kind, curves)


def announce(paths: list[Path]) -> None:
    print("Wrote", ", ".join(map(str, paths)) + ("" if CAN_PLOT else "; install matplotlib for the plots"))


def collect(args: argparse.Namespace) -> bool:
    folder = args.folder
    kind, rows = results.load_plan(folder)[0], results.gather(folder)
    finished = [row for row in rows if row["status"] == FINISHED]
    states = {row["point"]: row["status"] for row in rows}
    missing = {name: state for name, state in states.items() if state != FINISHED}
    paths = [folder / results.TABLE]
    if kind == "verification":
        paths += draw(folder, "", kind, results.group([row for row in rows if "h" in row], "point"))
    elif finished:
        step = " and ".join(sorted({"CG iterations" if "cg_seconds" in row else "solves" for row in finished}))
        title = f"{', '.join(sorted({row['problem'] for row in finished}))}: {step} on {finished[0]['device']}"
        title += f" ({len(missing)} of {len(states)} points missing)" if missing else ""
        title += " (RANKS SHARED A GPU)" if any(row["ranks_share_gpu"] for row in finished) else ""
        paths += present_scaling(folder, title, kind, finished)
    results.write_table(paths[0], rows)
    announce(paths)
    print(f"{len(states) - len(missing)} of {len(states)} points finished")
    for name, state in missing.items():
        print(f"  {name}: {state}" + (f"; see {log}" if (log := folder / f"{name}.log").exists() else ""))
    return not missing


def predict(args: argparse.Namespace) -> bool:
    if not all(size >= 1 for size in [*args.weak, *args.strong, args.ranks]):
        raise BadInput("--weak, --strong and --ranks take numbers of at least 1")
    link = Link.read(machine.load_machine(args.machine, {}).link)
    rates, partitions = results.read_table(args.rates), results.read_table(args.partitions)
    model = Model(rates, partitions, args.loopback and results.read_table(args.loopback), link, args.degree)
    print(link, model.describe_path(), sep="\n")
    if args.check:
        return check(model, results.read_table(args.check))
    args.out.mkdir(parents=True, exist_ok=True)
    rows, paths, first = [], [args.out / "prediction.csv"], model.rates[0]
    title = f"PREDICTION, not measured: {first['problem']}, degree {args.degree}, from one {first['device']}\n"
    title += f"{'Solves' if model.solves else 'CG iterations'}; {model.describe_path()}"
    for kind, sizes in ("weak", args.weak), ("strong", args.strong):
        rows += (predicted := model.predict_study(kind, sizes, args.ranks))
        paths += present_scaling(args.out, title, kind, predicted)
    results.write_table(paths[0], rows)
    announce(paths)
    return True


def check(model: Model, rows: list[Row]) -> bool:
    if not (rows := [row for row in rows if model.covers(row) and not is_loopback(row)]):
        raise BadInput("--check holds no finished run of this degree that is like those of --rates")
    print("ranks  unknowns a rank  measured us  predicted us  predicted/measured")
    for row in scaling.find_points(rows):
        ranks, measured = int(row["ranks"]), 1e6 * row["step_seconds"]
        predicted = 1e6 * model.predict(ranks, row["dofs"] / ranks)
        print(f"{ranks:5} {row['dofs'] / ranks:16.0f} {measured:12.1f} {predicted:13.1f} {predicted / measured:19.2f}")
    return True


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")

    sub = commands.add_parser("run", help="write a study's batch scripts, and submit the unfinished ones")
    sub.set_defaults(action=run)
    sub.add_argument("study", help="a file, or the name of one in jobs/studies")
    sub.add_argument("--machine", default="local", help="a file, or the name of one in jobs/machines (local)")
    sub.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build" / "curlew"))
    sub.add_argument("--out", type=Path, help="the folder for scripts and results (results/STUDY)")
    sub.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="of the study or the machine")
    sub.add_argument("--dry-run", action="store_true", help="print the scripts, and write nothing")
    sub.add_argument("--no-submit", action="store_true", help="write the scripts, to submit by hand")

    sub = commands.add_parser("collect", help="make a study's table and plots, and list the points that are missing")
    sub.set_defaults(action=collect)
    sub.add_argument("folder", type=Path)

    sub = commands.add_parser("predict", help="model weak and strong scaling")
    sub.set_defaults(action=predict)
    sub.add_argument("--rates", type=Path, required=True, help="a study on one rank: its folder or table")
    sub.add_argument("--loopback", type=Path, help="a study of such runs with and without -loopback")
    sub.add_argument("--partitions", type=Path, required=True, help="a study on several ranks, for its halo sizes")
    sub.add_argument("--machine", required=True, help="a profile with link figures")
    sub.add_argument("--degree", type=int, default=4)
    sub.add_argument("--weak", type=float, nargs="+", default=[2.5e5, 1e6, 4e6, 16e6], help="unknowns a rank")
    sub.add_argument("--strong", type=float, nargs="+", default=[64e6, 256e6, 1e9], help="unknowns in all")
    sub.add_argument("--ranks", type=int, default=4096, help="the most")
    sub.add_argument("--check", type=Path, help="instead, compare the model with this measured study")
    sub.add_argument("--out", type=Path, default=Path("results/prediction"))
    return parser


def main() -> int:
    args = make_parser().parse_args()
    try:
        return 0 if args.action(args) else 1
    except (BadInput, OSError) as error:
        print(f"drive.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
