"""What the planner expects a job to cost, against what the published study's jobs took."""

import pytest
from project import ROOT

from predvar.pipeline.config import runs
from predvar.pipeline.costs import Costs, resources
from predvar.pipeline.inventory import Inventory
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status
from predvar.store import records
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes

pytestmark = pytest.mark.long


def planned(config, folder):
    """The plan, and the costs of its jobs on the data sets at their published sizes."""
    status = Status(RunFolder("none", folder.root), Hashes())
    inventory = Inventory(config.model_copy(update={"require_all": True}), status, may_download=False)
    return Plan(config, folder, inventory.have), Costs(inventory.official)


def test_each_experiment_s_estimate_is_within_a_factor_of_two_of_the_study_s_records():
    study = RunFolder("reference-study", ROOT)
    (plan, costs), recorded, ratios = planned(runs.stored(study), study), records.RunRecords(study).by_output, {}
    for name in plan.experiments:
        jobs = plan.of_experiment(name)
        ran = {key: recorded[key].execution for key in jobs.keys() & recorded.keys()}
        if taken := sum(execution.seconds * execution.threads for execution in ran.values()):
            ratios[name] = sum(costs(jobs[key], jobs).seconds for key in ran) / taken
    assert len(ratios) >= 22
    assert not {name: ratio for name, ratio in ratios.items() if not 0.5 < ratio < 2}


def test_sgd_is_priced_to_its_tolerance_but_asks_for_the_time_of_its_last_epoch(tmp_path):
    seconds, minutes = [], []
    for epochs in (1000, 4000):
        config = runs.resolve({"preset": "study", "run": "mine", "ladder": {"mnist": {"sgd": {"epochs": epochs}}}})
        plan, costs = planned(config, RunFolder("mine", tmp_path))
        jobs = plan.of_experiment("ladder_mnist")
        job = next(job for key, job in jobs.items() if key.startswith("train/ladder_mnist/sgd/"))
        seconds.append(costs(job, jobs).seconds)
        minutes.append(resources(job, costs(job, jobs), config.compute).runtime - 10)
    assert seconds[0] == seconds[1] and minutes[1] == pytest.approx(4 * minutes[0], abs=4)
