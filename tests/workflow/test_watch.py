"""`predvar run`: its arguments, its forecast, and what it prints."""

import io
import re
from pathlib import Path

import pytest
from project import QUICK, jobs

from predvar.commands.run import for_snakemake
from predvar.errors import PredvarError
from predvar.pipeline import progress
from predvar.pipeline.forecast import Forecast, Work
from predvar.pipeline.progress import Bar, Lines


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("--cores", "--cores all"),
        ("--cores -n", "--cores all -n"),
        ("-c toy_variance", "-c all toy_variance"),
        ("--cores 2 toy_variance", "--cores 2 toy_variance"),
        ("--cores all", "--cores all"),
        ("-c4", "-c4"),
    ],
)
def test_a_bare_cores_means_all(given, passed):
    assert for_snakemake(given.split())[2:] == passed.split()


@pytest.mark.parametrize("first", ["-C seed=7", "-Cseed=7", "--config=seed=7", "--config seed=7"])
def test_repeated_settings_are_joined_since_snakemake_would_drop_the_first(first):
    passed = for_snakemake(f"toy_gap --configfile a.yaml {first} -n --config run=mine --configfile b.yaml".split())
    assert passed[:6] == ["--config", "seed=7", "run=mine", "--configfile", "a.yaml", "b.yaml"]
    assert passed[8:] == ["toy_gap", "-n"]


def test_a_config_that_is_bundled_with_other_letters_cannot_be_joined():
    with pytest.raises(PredvarError, match="--config is given twice"):
        for_snakemake(["-nCseed=7", "--config", "run=mine"])


def test_a_dry_run_gives_a_short_plan(fresh):
    said = fresh.run("predvar", "run", "toy_gap", "-n", "--config", "preset=quick", "--config", "run=mine").stdout
    new, plan, stages = said.splitlines()
    assert "preset 'quick'" in new and plan.startswith("Run 'mine': 3 jobs for toy_gap, about ")
    assert stages.startswith("Jobs: 1 train, 1 decompose, 1 plot.")
    assert not (fresh.root / "results").exists()


def test_plain_snakemake_refuses_a_second_config(fresh):
    done = fresh.snakemake("-n", "--config", "seed=7", "--config", "run=mine", check=False)
    assert (done.returncode, "--config is given twice" in done.stdout) == (1, True)


def test_the_forecast_learns_the_pace_of_each_sort_of_job():
    forecast = Forecast(cores=2)
    forecast.plan({f"{sort}{i}": Work(sort, 1000) for sort in "ab" for i in range(5)})
    assert forecast.seconds_left(0) == 5000
    forecast.started["a0"] = 0
    assert forecast.seconds_left(400) == 4800
    forecast.finish("a0", 3000)
    assert forecast.seconds_left(3000) == pytest.approx(9 * 3000 / 2, rel=0.02)
    forecast.started["b0"] = 3000
    forecast.finish("b0", 4000)
    assert forecast.seconds_left(4000) == pytest.approx((4 * 3000 + 4 * 1000) / 2, rel=0.02)
    forecast.plan({"a1": Work("a", 1000)})
    assert forecast.seconds_left(4000) == pytest.approx(3000, rel=0.02)


@pytest.mark.parametrize(("seconds", "foreseen"), [(180, True), (1200, True), (7200, True), (7200, False)])
def test_a_build_of_any_length_prints_a_few_plain_lines(seconds, foreseen):
    lines = Lines(stream := io.StringIO())
    for spent in range(1, seconds):
        lines.show(200 * spent // seconds, 200, spent, seconds - spent if foreseen else None, "")
    assert 9 <= len(stream.getvalue().splitlines()) <= 15
    assert ("left" in stream.getvalue(), "\r" in stream.getvalue()) == (foreseen, False)


def test_the_bar_stays_on_one_line():
    bar = Bar(stream := io.StringIO())
    bar.show(1, 8, 60, 180, "a")
    bar.show(4, 8, 120, 120, "b")
    assert "\n" not in stream.getvalue()
    assert re.search(r"\r 50% .* 4/8 jobs, 2 min spent, about 2 min left  b", stream.getvalue())
    bar.close()


@pytest.mark.parametrize(
    ("printed", "reported", "cause"),
    [
        ("step 9\npredvar: train/a.npz: gd diverged: lower it\n", "", "gd diverged: lower it"),
        ("Traceback\n  File x\nKeyError: 'a'\n---\nJAX has removed its frames.\n", "", "KeyError: 'a'"),
        ("step 9\n", "returned non-zero exit status 137.", "it was killed, most often for lack of memory"),
        ("cp: no file\n", "returned non-zero exit status 1.", "it ended with status 1, after printing: cp: no file"),
        ("", "SLURM status is: 'TIMEOUT'", "SLURM status is: 'TIMEOUT'"),
    ],
)
def test_a_failure_gives_its_cause(tmp_path, printed, reported, cause):
    (log := tmp_path / "job.log").write_text(printed)
    expected = f"Failed: train a.npz\n  cause: {cause}\n  log: {log}"
    assert progress.describe_failure("train", "a.npz", [str(log)], reported) == expected


def test_a_build_prints_its_plan_and_conclusions_and_logs_the_rest(copy, tmp_path):
    copy.path("claims.csv").unlink()
    output = copy.run("predvar", "run", "--cores", "--directory", copy.root, *QUICK, cwd=tmp_path).stdout
    assert re.match(r"Run 'quick': \d jobs, about \d+ \w+ on \d+ cores?\.\nLog: ", output)
    assert re.search(r"Conclusions.*\n(.*\n)*  removal_helps +\w+", output)
    assert output.endswith(f"Report: {copy.path('report.html')}\n") and len(output.splitlines()) < 60
    assert jobs(output) == set()
    assert jobs(Path(re.search("Log: (.*)", output)[1]).read_text()) == {"claims.csv", "report.html"}


def test_a_failed_build_names_the_job_its_cause_and_its_log(copy):
    copy.edit("src/predvar/stages/claims.py", "    evidence = {", "    raise KeyError('planted')\n    evidence = {")
    done = copy.run("predvar", "run", "claims", *QUICK, check=False)
    log = copy.path("logs/claims.csv.log")
    assert f"Failed: claims results/quick/claims.csv\n  cause: KeyError: 'planted'\n  log: {log}\n" in done.stdout
    assert done.returncode == 1 and len(done.stdout.splitlines()) < 12 and "Traceback" in log.read_text()
    assert jobs(copy.run("predvar", "run", "claims", "--verbose", *QUICK, check=False).stdout) == {"claims.csv"}


def test_a_mistyped_figure_gets_the_nearest_name(fresh):
    done = fresh.run("predvar", "run", "toy_varience", check=False)
    assert done.returncode == 1 and "no figure 'toy_varience'; the nearest is 'toy_variance'" in done.stdout
