"""`data.features`: a pretrained network's features in place of the pixels."""

import hashlib
import os
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from unittest import mock

import jax
import numpy as np
import pytest
from flax.traverse_util import flatten_dict
from huggingface_hub import try_to_load_from_cache
from in_process import build, configure, out_of_date
from numpy.testing import assert_allclose, assert_array_equal
from project import jobs
from safetensors.numpy import load_file, save_file

import predvar
from predvar.choices.pretrained import PRETRAINED
from predvar.cli import main
from predvar.data import pretrained
from predvar.errors import PredvarError
from predvar.models import resnet
from predvar.store import prepared, records

pytestmark = pytest.mark.long
NAMES = {"kernel": "weight", "scale": "weight", "bias": "bias", "mean": "running_mean", "var": "running_var"}


def random_tensors():
    """Weights of the right shapes, with PyTorch's names and axes."""
    rng, tensors = np.random.default_rng(0), {}
    shapes = jax.eval_shape(resnet.ResNet18().init, jax.random.key(0), np.zeros((1, 8, 8, 3), np.float32))
    for (_, *module, leaf), value in flatten_dict(shapes).items():
        tensor = np.full(value.shape, leaf in ("scale", "var"), np.float32)
        if leaf == "kernel":
            tensor = rng.standard_normal(value.shape, np.float32) / np.sqrt(np.prod(value.shape[:-1]), dtype="f4")
            tensor = np.ascontiguousarray(tensor.transpose(3, 2, 0, 1))
        tensors[".".join([*module, NAMES[leaf]])] = tensor
    return tensors


def entry(**data):
    return {
        "data": {"name": "shapes", "train": 6, "test": 5, "features": "resnet18", "standardise": "sphere"} | data,
        "ood": ["digits"],
        "constructions": ["plain", "c"],
        "replicates": 2,
        "fresh_data": True,
        "ensembles": {"mlp": {"network": {"depth": 1}, "width": 32, "members": 3}},
    }


def settings(**more):
    shapes = {"train": "shapes.npz"}
    return {"datasets": {"shapes": shapes}, "ood_trained": {"own": entry()}, "experiments": ["ood_trained_own"]} | more


def write_images(root):
    images = np.random.default_rng(1).integers(0, 256, (40, 12, 12, 3), np.uint8)
    np.savez(root / "shapes.npz", x=images, y=np.arange(40) % 2)
    return images


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """A run on own images, with random weights that stand in for the real ones."""
    root = tmp_path_factory.mktemp("features")
    (weights := root / "data/resnet18/model.safetensors").parent.mkdir(parents=True)
    save_file(random_tensors(), weights)
    write_images(root)
    with pytest.MonkeyPatch.context() as patch:
        stand_in = PRETRAINED["resnet18"]._replace(sha256=hashlib.sha256(weights.read_bytes()).hexdigest())
        patch.setitem(PRETRAINED, "resnet18", stand_in)
        patch.setenv("PREDVAR_DATA", str(root / "data"))
        build(root, configure(**settings()), without=("plot", "report"))
        yield root


def test_each_replicate_trains_on_the_features_of_its_own_images(root):
    images = prepared.load(root / "results/mine/data/shapes.train.npz")
    second = prepared.load(root / "results/mine/features/resnet18/shapes.train/6-11.npz")
    # In another batch, and in another place of it.
    alone = resnet.features(load_file(root / "data/resnet18/model.safetensors"), images.x[3:12])[3:]
    assert_allclose(second.x, alone, rtol=1e-5, atol=1e-7)
    assert_array_equal(second.y, images.y[6:12])
    assert second.x.shape == (6, 512) and second.x.std(axis=0).any()


def test_predictions_on_features_keep_the_rows_of_their_images(root):
    members = predvar.open_run("mine", root).predictions("ood_trained_own")
    assert_array_equal(members["target"].astype(int), members["row"] % 2)


def test_the_lineage_names_the_weights(root, capsys):
    assert main(["trace", "--full", str(root / "results/mine/tables/ood_trained_own.csv")]) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("timm/resnet18.a1_in1k", "Apache-2.0", PRETRAINED["resnet18"].sha256))


@pytest.mark.parametrize(("factor", "status"), [(1e-6, 0), (0.1, 1)], ids=["rounding", "other features"])
def test_verify_computes_the_features_again_and_allows_for_their_rounding(root, monkeypatch, capsys, factor, status):
    def moved(weights, images, features=resnet.features):
        noise = np.random.default_rng(0).standard_normal((len(images), 512), np.float32)
        return features(weights, images) * (1 + factor * noise)

    monkeypatch.setattr(resnet, "features", moved)
    with mock.patch.dict(os.environ):
        assert main(["verify", "--sample", "1", "--seed", "0", "--directory", str(root)]) == status, capsys.readouterr()


def test_a_further_replicate_needs_only_the_features_of_its_own_images(root):
    grown = configure(**settings(ood_trained={"own": entry() | {"replicates": 3}}))
    due = [key for key in out_of_date(root, grown) if key.startswith("features/")]
    assert due == ["features/resnet18/shapes.train/12-17.npz"]


@pytest.mark.parametrize(("error", "status"), [(2e-6, 0), (0.03, 1)])
def test_verify_and_compare_allow_features_to_round_differently_but_not_to_change(root, monkeypatch, error, status):
    exact, run = resnet.features, f"other{status}"

    def inexact(tensors, images):
        x = exact(tensors, images)
        return (x * np.random.default_rng(0).normal(1, error, x.shape)).astype(np.float32)

    monkeypatch.setattr(resnet, "features", inexact)
    monkeypatch.setattr(records.machine, "processor", lambda: "Another")
    assert main(["verify", "--run", "mine", "--sample", "1", "--seed", "0", "--directory", str(root)]) == status
    build(root, configure(**settings(run=run)))
    assert main(["compare", "mine", run, "--directory", str(root)]) == status


def test_other_weights_are_refused(tmp_path, monkeypatch):
    (tmp_path / "resnet18").mkdir()
    (tmp_path / "resnet18/model.safetensors").write_text("<html>Sign in</html>")
    monkeypatch.setenv("PREDVAR_DATA", str(tmp_path))
    write_images(tmp_path)
    with pytest.raises(PredvarError, match=r"model\.safetensors: is damaged, or holds other weights"):
        build(tmp_path, configure(**settings()))


def test_without_the_weights_a_build_plans_the_rest_and_says_how_to_supply_them(fresh):
    write_images(fresh.root)
    config = fresh.config(run="mine", **settings(experiments=["ood_trained_own", "toy_gap"]))
    said = fresh.snakemake("-n", *config).stdout
    assert "figures/toy_gap.png" in jobs(said) and not any("ood_trained" in key for key in jobs(said))
    assert "ResNet-18's weights: not on this machine; put model.safetensors in $PREDVAR_DATA/resnet18/" in said


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"ensembles": {"cnn": {"network": {"kind": "cnn"}, "width": 4, "members": 3}}},
            "a cnn needs images, and .* once `data.features` replaces them",
        ),
        ({"data": entry(name="table")["data"], "ood": ["far"]}, "takes 8-bit images in grey or RGB"),
    ],
)
def test_what_features_cannot_serve_is_refused_before_any_job(fresh, change, message):
    write_images(fresh.root)
    np.savez(fresh.root / "table.npz", x=np.random.default_rng(0).normal(size=(40, 3)), y=np.arange(40) % 2)
    sets = {"shapes": {"train": "shapes.npz"}, "table": {"train": "table.npz"}, "far": {"test": "table.npz"}}
    chosen = settings(datasets=sets, ood_trained={"own": entry() | change}, require_all=True)
    assert re.search(message, fresh.snakemake("-n", *fresh.config(run="mine", **chosen), check=False).stdout)


# The largest features and the sum of all, from timm 1.0.32 after Pillow's bicubic filter.
TIMM = {
    (32, 3): ({310: 3.44442, 288: 3.30438, 154: 2.21496, 472: 2.213}, 126.07954),
    (28, 1): ({288: 5.10663, 154: 4.57133, 25: 3.95367, 507: 2.67791}, 156.1016),
    (200, 3): ({154: 3.68889, 384: 3.17145, 205: 2.54707, 250: 2.39776}, 119.65897),
}


@pytest.mark.slow
@pytest.mark.parametrize(("side", "channels"), TIMM)
def test_the_real_weights_give_timm_s_features(side, channels):
    network, home = PRETRAINED["resnet18"], Path(os.environ.get("HF_HOME", "~/.cache/huggingface")).expanduser()
    file = try_to_load_from_cache(network.repository, network.file, home / "hub")
    if not isinstance(file, str):
        pytest.skip("the weights are not in Hugging Face's cache; `predvar run download_sets` fetches them")
    row, column, channel = np.indices((side, side, channels))
    image = (7 * row * column + 31 * row + 59 * column * (channel + 1)) % 256
    (features,), (largest, total) = resnet.features(load_file(file), image[None].astype(np.uint8)), TIMM[side, channels]
    assert_allclose(features[list(largest)], list(largest.values()), rtol=1e-4)
    assert features.sum() == pytest.approx(total, rel=1e-4)


def test_the_weights_are_not_downloaded_offline(monkeypatch):
    monkeypatch.delenv("PREDVAR_DATA", raising=False)
    assert pretrained.obtain("resnet18") == "not found, and PREDVAR_OFFLINE forbids downloads"


@pytest.mark.parametrize("status", [200, 404])
def test_the_weights_are_fetched_once_from_the_hub_or_the_failure_is_named(tmp_path, status):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(status if self.path.endswith("/resolve/main/model.safetensors") else 404)
            for name, value in {"X-Repo-Commit": "a" * 40, "ETag": '"tag"', "Content-Length": "7"}.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"weights")

    script = "from predvar.data.pretrained import *; print(obtain('resnet18')); print(bool(locate('resnet18')))"
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_CACHE": str(tmp_path)}
        variables = {"HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"} | hub
        said = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True).splitlines()
        server.shutdown()
    assert said[0].startswith("Source(" if status == 200 else "the download failed: ")
    assert said[1] == str(status == 200)
