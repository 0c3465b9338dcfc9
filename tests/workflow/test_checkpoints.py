"""A checkpoint that was cut short is named, and training goes back to before it."""

import errno
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from predvar.errors import PredvarError
from predvar.stages.trainers import checkpoints
from predvar.stages.trainers.checkpoints import Trainings


def state(step):
    return {"weights": np.full(500, float(step)), "step": np.int32(step)}


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize(("damaged", "expected"), [((), 3), ((3,), 2), ((3, 2), 0)])
@pytest.mark.parametrize("files", ["_METADATA", "**/d/*", "**/*"])
def test_training_resumes_from_the_newest_whole_checkpoint(tmp_path, files, damaged, expected):
    for step in (1, 2, 3):
        checkpoints.save(tmp_path, step, state(step))
    for step in damaged:
        for path in filter(lambda path: path.is_file(), (tmp_path / str(step)).glob(files)):
            cut(path)
    said = []
    assert_array_equal(checkpoints.restore(tmp_path, state(0), said.append)["weights"], state(expected)["weights"])
    assert [text.split()[2] for text in said if "damaged" in text] == [str(tmp_path / str(step)) for step in damaged]


def test_a_finished_member_that_was_cut_short_is_trained_again(tmp_path, capsys):
    spec, workspace, trained = (
        SimpleNamespace(key="k", indices=range(2)),
        SimpleNamespace(label="j", checkpoints=tmp_path),
        [],
    )

    def train(member):
        trained.append(member)
        return state(member)

    Trainings(spec, workspace, None).block(train)
    cut(tmp_path / "member-1.npz")
    assert Trainings(spec, workspace, None).block(train)["1"]["step"] == 1
    assert trained == [0, 1, 1]
    assert f"{tmp_path / 'member-1.npz'} is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("reader", ["hashlib.file_digest", "orbax.checkpoint.Checkpointer.restore"])
def test_a_passing_read_error_fails_the_job_and_deletes_nothing(tmp_path, monkeypatch, reader):
    def stale(*_, **__):
        raise OSError(errno.ESTALE, "Stale file handle")

    for step in (1, 2):
        checkpoints.save(tmp_path, step, state(step))
    with monkeypatch.context() as patch, pytest.raises((OSError, PredvarError), match="Stale file handle"):
        patch.setattr(reader, stale)
        checkpoints.restore(tmp_path, state(0), print)
    assert (checkpoints.restore(tmp_path, state(0), print)["step"], len(list(tmp_path.iterdir()))) == (2, 2)
