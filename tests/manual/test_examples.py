"""The examples in public docstrings, and the script in examples/."""

import doctest
import inspect
import re
import runpy

import pytest
from project import ROOT

import predvar
from predvar.api.run import Run

METHODS = [name for name in vars(Run) if not name.startswith("_")]
PUBLIC = {name: getattr(predvar, name) for name in predvar.__all__} | {name: vars(Run)[name] for name in METHODS}


def run_example(name):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - {"predictions"}))
@pytest.mark.long
def test_each_public_docstring_has_an_example_that_holds(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    run_example(name)


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - {"PredvarError"}))
def test_each_public_docstring_describes_every_argument_and_the_result(name):
    subject = PUBLIC[name]
    arguments = set(inspect.signature(getattr(subject, "fget", subject)).parameters) - {"self"}
    if isinstance(subject, type):
        arguments -= {"parent", "name"}  # which every Linen module has
    else:
        assert "Returns:" in subject.__doc__
    assert arguments <= set(re.findall(r"^ +(\w+): ", subject.__doc__, re.MULTILINE)) and "Example:" in subject.__doc__


def test_the_example_of_predictions_holds(built, monkeypatch):
    monkeypatch.chdir(built.root)
    run_example("predictions")


@pytest.mark.long
def test_the_own_model_example_sets_removals_beside_a_control_and_baselines():
    table = runpy.run_path(str(ROOT / "examples/own_model.py"))["main"]()
    values = table["value"].unstack()
    assert set(values.index) == {"both", "function", "kernel", "unpaired", "largest probability", "nearest input"}
    assert values["accuracy"].min() > 0.9 and values["auroc"].min() > 0.8 and values["auroc"].is_unique
    assert table.loc["both", "outcome"].eq("reference").all()
    assert table.drop("both", level=0).eval("low < high").all()
