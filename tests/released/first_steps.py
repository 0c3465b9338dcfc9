"""Writes `audit/first_steps.json`: the first losses of one member of each trained ensemble of the published study.

The study's records predate recorded losses. This script runs in a checkout of the release e3bdd93, which has the
study's training code, and with that release's package:

    PYTHONPATH=src python PATH/TO/first_steps.py > PATH/TO/src/predvar/audit/first_steps.json
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from predvar.audit.retrain import Retrainer
from predvar.audit.verify import Verification
from predvar.ensembles import descent
from predvar.stages.trainers.checkpoints import Trainings
from predvar.store.folders import RunFolder


class Enough(Exception):
    pass


def update(self, state, step, loss, steps_left):
    if step > last_step:
        raise Enough(np.array(state.losses if isinstance(state, descent.State) else state[2]))


def train(self, model, function):
    try:
        curve = function(self)["losses"]
    except Enough as stop:
        (curve,) = stop.args
    steps = [step for step in (0, 1, 2, 4, 8, 16, 32) if step <= min(last_step, len(curve) - 1)]
    losses[model] = " ".join(f"{loss:.9g}" for loss in curve[steps])
    if len(losses) == len(self.spec.training.constructions):
        raise Enough
    return {"weights": None, "losses": curve}


Trainings.update, Trainings.train, Trainings.resume = update, train, lambda self, state: state
folder, replayed = RunFolder("reference-study"), {}
study = Verification(folder)
with TemporaryDirectory() as scratch:
    retrainer = Retrainer(folder, study._jobs, Path(scratch))
    for experiment, candidates in study._candidates.items():
        first = {}
        for member in (candidate.member for candidate in candidates):
            if member.train and member.train.spec.training.trainer in ("gd", "sgd"):
                first.setdefault(member.ensemble.partition(".")[0], member)
        for member in first.values():
            training, losses = member.train.spec.training, {}
            # A step of a CNN's descent takes a second.
            last_step = 8 if (training.trainer, training.network.kind) == ("gd", "cnn") else 32
            descent.STRIDE = last_step + 1
            with suppress(Enough):
                retrainer._train(member.train, member.number, member.record)
            replayed[member.record.outputs[member.train.key]] = {str(member.number): losses}
            print(experiment, member.train.key, file=sys.stderr)
print(json.dumps(replayed, indent=1))
