"""The driver of studies, through its command line."""

import configparser
import csv
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys

from harness import MESHES, TESTS, ProgramTest

JOBS = TESTS.parent / "jobs"
WEAK = """[study]
kind = weak
options = -problem bp3 -backend cpu -benchmark -benchmark_seconds 0
dofs_per_rank = 125
ranks = 1 2
[cases]
good =
bad = -mesh 'no such; $(touch file).msh'
"""
LINK = """[machine]
scheduler = none
launcher = env
[link]
latency_us = 2
message_us = 1
gigabytes_per_second = 10
overhead_us = 5
overlap = 0.5
"""


class DriverTest(ProgramTest):
    def drive(self, *words, status=0):
        command = [sys.executable, "-B", JOBS / "drive.py", *words]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertNotIn("Traceback", result.stderr)
        return result.stdout + result.stderr

    def run_study(self, study, *words, status=0):
        return self.drive("run", study, "--program", os.environ["CURLEW"], "--out", "my out", *words, status=status)

    def table(self, path="my out/results.csv"):
        with (self.folder / path).open() as file:
            return list(csv.DictReader(file))

    def assert_plot(self, name):
        self.assertEqual((self.folder / "my out" / name).exists(), bool(importlib.util.find_spec("matplotlib")))


class Studies(DriverTest):
    def test_failures_are_kept_and_only_they_run_again(self):
        study = self.write("weak.ini", WEAK)
        self.assertIn("2 of 4 points finished", self.run_study(study, status=1))
        states = [(row["ranks"], row["status"]) for row in self.table()]
        self.assertEqual(states, [(n, state) for n in "12" for state in ("finished", "failed with exit status 2")])
        self.assertEqual(self.table()[0]["efficiency"], "1.0")
        self.assertEqual(list(self.folder.rglob("file")), [])
        self.assert_plot("weak_efficiency.png")
        again = self.run_study(study, status=1)
        self.assertEqual((again.count("exit status 2\n"), again.count("exit status 0")), (2, 0))

    def test_an_edited_study_does_not_take_old_results(self):
        words = "throughput", "--set", "degrees=2", "--set", "dofs_per_rank=125 729"
        self.run_study(*words, "--set", "options=-problem bp3 -backend cpu -benchmark_seconds 0")
        self.assertEqual([row["dofs"] for row in self.table()], ["125", "729"])
        self.assert_plot("throughput_rates.png")
        self.run_study(*words, "--no-submit")
        self.assertIn("not started", self.drive("collect", "my out", status=1))

    def test_repeats_give_the_median_and_the_spread(self):
        study = self.write(
            "s.ini", "[study]\nkind = weak\noptions = -pc_type jacobi\ndofs_per_rank = 99\nranks = 1 2\n"
        )
        self.run_study(study, "--set", "repeats=3", "--no-submit")
        folder, seconds = self.folder / "my out", {1: [4, 1, 2], 2: [5, 4, 3]}
        for launch in json.loads((folder / "plan.json").read_text())["launches"]:
            ranks = launch["ranks"]
            report = {"problem": "maxwell", "device": "GPU", "ranks_share_gpu": False, "dofs": 99 * ranks}
            report |= {"ranks": ranks, "solve_seconds": seconds[ranks].pop()}
            (folder / f"{launch['name']}.json").write_text(json.dumps(report))
            (folder / f"{launch['name']}.status").write_text("0")
        self.assertIn("50% on 2 ranks, against 1; repeats spread by up to 150.0%", self.drive("collect", "my out"))
        figures = [(row["median_step_seconds"], row["spread"]) for row in self.table()]
        self.assertEqual(figures, [("2", "1.5"), ("4", "0.5")] * 3)
        self.assert_plot("weak_efficiency.png")

    def test_a_fixed_case_counts_only_at_its_accuracy(self):
        text = "[study]\nkind = fixed\nrepeats = 2\noptions = -problem bp3 -backend cpu -box 4,4 -pc_type jacobi\n"
        text += "[cases]\nrate = -benchmark -benchmark_seconds 0\nsolve = -accuracy 0.1\ncoarse = -accuracy 1e-6\n"
        output = self.run_study(self.write("f.ini", text), status=1)
        self.assertIn("4 of 6 points finished", output)
        self.assertRegex(output, r"rate, 1 rank: \S+ GDoF/s, \S+ s an iteration, spread \S+%, work \w{16}\n")
        self.assertRegex(output, r"solve, 1 rank: \S+ GDoF/s, \S+ s a solve to 0.1, spread")
        self.assertNotIn("coarse, 1 rank", output)
        self.assert_plot("fixed_rates.png")

    def test_the_standard_cases_pair_up_and_approach_the_listed_energies(self):
        study = configparser.ConfigParser()
        study.read(JOBS / "studies" / "standard.ini")
        rows = re.findall(
            r"(?m)^\| `(\S+)` \|.*³.*\| (\de-\d) \|.*\| (\S+) \|$", (TESTS.parent / "docs/benchmarks.md").read_text()
        )
        self.assertEqual(2 * len(rows), len(study["cases"]))
        for name, accuracy, energy in rows:
            with self.subTest(name):
                problem = study["cases"][name].removesuffix(" -benchmark")
                self.assertEqual(study["cases"][f"{name}-solve"], f"{problem} -accuracy {accuracy}")
                options = dict(re.findall(r"-(\w+) (\S+)", problem)) | {
                    "box": "12,8,8" if name == "kershaw" else "6,4,4",
                    "degree": 3,
                }
                self.assert_close(self.report(**options)["energy"], float(energy), 2e-3)

    def test_a_mesh_name_stays_text(self):
        name = '=a,"b" $(touch file).msh'
        shutil.copy(MESHES / "corner_hex.msh", self.folder / name)
        options = f"-problem bp3 -backend cpu -benchmark -benchmark_seconds 0 -mesh '{name}'"
        self.run_study(self.write("strong.ini", f"[study]\nkind = strong\noptions = {options}\n"))
        self.assertEqual(self.table()[0]["mesh"], "'" + name)
        self.assertEqual(list(self.folder.rglob("file")), [])

    def test_a_launcher_that_starts_too_few_ranks_is_caught(self):
        words = "--set", "ranks=2", "--set", "launcher=env"
        self.assertIn("ran on 1 ranks", self.run_study(self.write("weak.ini", WEAK), *words, status=1))

    def test_a_verification_that_misses_fails_the_study(self):
        text = "[study]\nkind = verification\noptions = -problem poisson -cell quad -pc_type jacobi -backend cpu\n"
        self.run_study(
            self.write("v.ini", text + "[cases]\nsmooth =\nrough = -exact hypot(x,y)^0.5*x -verify_levels 3"), status=1
        )
        self.assertEqual([row["verified"] for row in self.table()], ["True"] * 3 + ["False"] * 3)
        self.assert_plot("convergence.png")


class Scripts(DriverTest):
    def test_every_profile_gives_valid_scripts(self):
        expected = {
            "flux": ["#flux: --nodes=2", "flux run -N 2 -n 8"],
            "local": ["-n 8"],
            "local-gpu": ["-n 8", "-backend cuda"],
            "pbs": ["#PBS -l select=2:ncpus=32:mpiprocs=4:ngpus=4", "#PBS -A m1", "-n 8 -ppn 4"],
            "perlmutter": ["#SBATCH --account=m1", "--gpu-bind=none", "CUDA_VISIBLE_DEVICES=3,2,1,0"],
            "polaris": ["#PBS -l walltime=01:30:00", "--ppn 4 --depth=8 --cpu-bind depth"],
            "slurm": ["#SBATCH --nodes=2", "--nodes=1 --ntasks=2 --ntasks-per-node=2"],
            "slurm-cpu": ["#SBATCH --nodes=1", "--ntasks=8"],
        }
        self.assertEqual({path.stem for path in (JOBS / "machines").iterdir()}, expected.keys())
        for machine, parts in expected.items():
            with self.subTest(machine):
                words = "--machine", machine, "--set", "account=m1", "--set", "ranks=2 8", "--set", "minutes=90"
                scripts = self.run_study("strong", "--dry-run", *words)
                for part in [*parts, "-dofs_per_rank 8000000\n", "-dofs_per_rank 2000000\n"]:
                    self.assertIn(part, scripts)
                threads = "unset OMP_NUM_THREADS" if "-backend cuda" in scripts else "OMP_NUM_THREADS=1"
                self.assertIn(threads, scripts)
                for script in scripts.split("<==\n")[1:]:
                    subprocess.run(["bash", "-n"], input=script.split("==>")[0], text=True, check=True)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_polaris_takes_every_job_of_every_study(self):
        limits = {"preemptable": (1, 10, 20), "prod": (10, 496, 100)}  # nodes, and a project's jobs
        queues = []
        for study in (JOBS / "studies").iterdir():
            for script in self.run_study(study.stem, "--machine", "polaris", "--dry-run").split("<==\n")[1:]:
                nodes, queue = re.search(r"(?s)select=(\d+).*#PBS -q (\S+)", script).groups()
                hours, minutes = re.search(r"walltime=(\d+):(\d+)", script).groups()
                self.assertTrue(limits[queue][0] <= int(nodes) <= limits[queue][1])
                self.assertTrue(5 <= 60 * int(hours) + int(minutes) <= 180)
                self.assertRegex(script, r"(?s)^#!/bin/bash -l\n.*\nmodule load craype-accel-nvidia80\n")
                queues.append(queue)
        self.assertTrue(all(0 < queues.count(queue) <= limits[queue][2] for queue in limits), queues)
        words = "weak", "--machine", "polaris", "--dry-run", "--set"
        self.assertEqual(re.findall("#PBS -q (.*)", self.run_study(*words, "queue=debug")), ["debug"] * 5)
        self.assertIn("takes 500 nodes", self.run_study(*words, "ranks=2000", status=2))
        self.assertIn("NAME:MOST_NODES", self.run_study(*words, "queues=prod", status=2))

    def scripts(self, save=str, study=WEAK, machine=LINK):
        study, machine = self.write("weak.ini", save(study)), self.write("m.ini", save(machine))
        return self.run_study(study, "--machine", machine, "--dry-run")

    def test_files_saved_on_windows_give_the_same_scripts(self):
        self.assertEqual(self.scripts(lambda text: "\ufeff" + text.replace("\n", "\r\n")), self.scripts())

    def test_comments_at_the_ends_of_lines(self):
        study = WEAK + "long = -degree 3\n  -deterministic\n"
        for comment in (" # it's [cases]", '\t; a "note', " #glued"):
            self.assertEqual(
                self.scripts(lambda t, c=comment: t.replace("\n", c + "\n"), study), self.scripts(str, study)
            )

    def test_values_keep_their_semicolons_and_hashes(self):
        setup = "module load a ; echo $# # for the shell"
        machine = LINK.replace("[link]", f"setup = {setup}\n[link]")
        cases = {
            "-dirichlet 'a=1 ;b=0' ; quoted": "-dirichlet 'a=1 ;b=0' -dofs",
            '-dirichlet "a #1=1 ; b=0"': "-dirichlet 'a #1=1 ; b=0' -dofs",
            "-alpha a=1;b=2 -beta a=1\\ ;b=2": "-alpha 'a=1;b=2' -beta 'a=1 ;b=2' -dofs",
            "-mesh #1.msh -output run#1.vtu # names": "-mesh '#1.msh' -output 'run#1.vtu' -dofs",
            "-source 'a=1\n  b ;c=2'": "-source 'a=1\nb ;c=2' -dofs",
        }
        script = self.scripts(str, WEAK + "".join(f"c{i} = {case}\n" for i, case in enumerate(cases)), machine)
        for words in (f"\n{setup}\n", *cases.values()):
            self.assertIn(words, script)

    def test_every_study_is_sound(self):
        for study in (JOBS / "studies").iterdir():
            self.assertIn("\npoint ", self.run_study(study.stem, "--dry-run"))

    def test_refusals(self):
        for message, words in {
            "neither a file nor one of the machines": ["--machine", "summit"],
            "'rank' is not one of": ["--set", "rank=4"],
            "whole numbers": ["--set", "ranks=1.5"],
            "numbers of at least 1": ["--set", "dofs_per_rank=many"],
            "No closing quotation": ["--set", "options=-alpha 'x"],
            "cannot fill in": ["--set", "launcher=srun {tasks}"],
            "is not a program": ["--program", "absent"],
        }.items():
            self.assertIn(message, self.run_study("weak", *words, status=2))
        self.assertIn("holds no study", self.drive("collect", ".", status=2))


class Prediction(DriverTest):
    def test_the_formula(self):
        head = "status,series,problem,device,degree,dim,ranks,dofs,"
        rates = "cg_seconds,operator_seconds\n" + "".join(
            f"finished,s,bp3,GPU,4,3,1,{n},{n * 1e-10},{n * 4e-11}\n" for n in (1e4, 1e8)
        )
        halos = "per_rank_neighbors_max,per_rank_halo_bytes_max\nfinished,s,bp3,CPU,4,3,8,8000,7,4000\n"
        saved = "\ufeff" + head  # by a spreadsheet
        inputs = "--rates", self.write("r.csv", head + rates), "--partitions", self.write("p.csv", saved + halos)
        words = "--machine", self.write("m.ini", LINK), "--weak", "1e6", "--out", "my out"
        output = self.drive("predict", *inputs, *words)
        self.assertIn("PREDICTION", output)
        last = [row for row in self.table("my out/prediction.csv") if row["kind"] == "weak"][-1]
        self.assertEqual((last["status"], last["ranks"]), ("predicted", "4096"))
        # 400 kB take 2 + 40 us, of which a quarter of the operator's 40 us is hidden; a reduction has 12 levels.
        self.assert_close(float(last["cg_seconds"]), 1e-6 * (100 + 5 + 2 * (7 + 42 - 10) + 2 * 2 * 12), 1e-12)
        self.assert_close(float(last["efficiency"]), 100 / 231, 1e-12)
        self.assert_plot("strong_efficiency.png")

    def predict(self, runs, *words, status=0):
        """From one table of runs with and without a loopback, on 64 ranks of a million unknowns."""
        head = "status,series,problem,device,degree,dim,ranks,dofs,pc,cg_seconds,operator_seconds,solve_seconds,"
        head += "iterations,transport_loopback,transport_exchanges,transport_reductions,transport_bytes\n"
        self.write("r.csv", head + "".join(f"finished,{name},bp3,GPU,4,3,1,1e6,{rest}\n" for name, rest in runs))
        halos = "status,dim,ranks,dofs,per_rank_neighbors_max,per_rank_halo_bytes_max\n"
        self.write("p.csv", halos + "finished,3,2,2e6,1,1e5\nfinished,3,27,27e6,26,4e5\n")
        self.write("m.ini", LINK.replace("overhead_us = 5\n", ""))
        inputs = "--rates r.csv --partitions p.csv --machine m.ini --weak 1e6 --ranks 64 --out p"
        output = self.drive("predict", *inputs.split(), *words, status=status)
        rows = [] if status else self.table("p/prediction.csv")
        return output, {row["ranks"]: 1e6 * float(row["step_seconds"]) for row in rows if row["kind"] == "weak"}

    def test_loopback_runs_give_the_cost_of_the_path(self):
        runs = [("plain", "none,100e-6,40e-6"), ("loopback", "none,121e-6,50e-6,,,26,1,2,4e5")]
        output, times = self.predict(runs, "--loopback", "r.csv")
        self.assertRegex(output, "PREDICTION.*\n.*costs 21 to 21 us an iteration, measured")
        self.assert_close(times["64"], 100 + 21 + (26 + 42 - 20) + 2 * 2 * 6, 1e-12)
        output, times = self.predict(runs)
        self.assertIn("LEFT OUT", output)
        self.assert_close(times["64"], 100 + 2 * (26 + 42 - 10) + 2 * 2 * 6, 1e-12)
        self.assertIn("with and without it", self.predict(runs[:1], "--loopback", "r.csv", status=2)[0])

    def test_multigrid_solves(self):
        runs = [("plain", f"curlewmg,,,{seconds},10") for seconds in (0.02, 0.01, 0.009)]
        runs += [("loopback", "curlewmg,,,0.0115,10,26,20,2,2e6")]
        times = self.predict(runs, "--loopback", "r.csv")[1]
        # An exchange has 100 kB with neighbours on all sides, and a quarter of that with one.
        self.assert_close(times["1"], 10000, 1e-12)
        self.assert_close(times["2"], 10000 + 10 * (150 + 20 * (1 + 2 + 2.5) + 3 * 2 * 1), 1e-12)
        self.assert_close(times["64"], 10000 + 10 * (150 + 20 * (26 + 2 + 10) + 3 * 2 * 6), 1e-12)
        self.assertIn("Multigrid needs --loopback", self.predict(runs, status=2)[0])
        self.assertIn("only with multigrid", self.predict([("plain", "jacobi,,,1,500")], status=2)[0])

    def test_the_shipped_loopback_studies_feed_the_model(self):
        partitions = JOBS / "measured" / "partitions.csv"
        for study in "loopback", "loopback-solve":
            self.run_study(study, "--set", "degrees=2", "--set", "dofs_per_rank=5e3", "--set", "repeats=1")
            plain, loop = self.table()
            inputs = "--rates", "my out", "--loopback", "my out", "--partitions", partitions, "--machine", "slurm"
            output = self.drive("predict", *inputs, "--degree", "2", "--weak", plain["dofs"], "--ranks", "2")
            cost = max(0, float(loop["iteration_seconds"]) - float(plain["iteration_seconds"]))
            self.assertIn(f"costs {1e6 * cost:.0f} to", output)
            alone, pair = self.table("results/prediction/prediction.csv")[:2]
            self.assert_close(float(alone["step_seconds"]), float(plain["step_seconds"]), 1e-12)
            self.assertGreater(float(pair["iteration_seconds"]), float(plain["iteration_seconds"]) + cost)

    def test_the_size_at_80_percent_is_interpolated(self):
        sys.path.insert(0, str(JOBS))
        from scaling import find_limit

        curve = [{"dofs_per_rank": n, "efficiency": e} for n, e in [(1e8, 1), (1e6, 0.9), (1e4, 0.7)]]
        self.assert_close(find_limit(curve), 1e5, 1e-12)
        self.assertIsNone(find_limit(curve[:2]))
