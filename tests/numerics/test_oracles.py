"""Every array that neural-tangents computed, against this package."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import predvar
from predvar.ensembles import linear
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse

BIASES = (1.0, 0.1)
INFINITE = list(itertools.product(("relu", "erf", "softplus"), (1, 2, 3), BIASES))
FINITE = [
    *itertools.product(["finite_mlp"], ("relu", "softplus"), BIASES),
    *itertools.product(["finite_cnn"], ["relu"], BIASES),
]


def results(oracle, prefix):
    return {key.removeprefix(prefix): value for key, value in oracle.items() if key.startswith(prefix)}


def test_the_cases_cover_every_array(oracles):
    prefixes = {name: [f"{phi}_b{bias}_" for file, phi, bias in FINITE if file == name] for name in oracles}
    prefixes["infinite_mlp"] = [f"{phi}_L{depth}_b{bias}_" for phi, depth, bias in INFINITE]
    inputs = {"sigma_w", "x_train", "y_train", "x_test", "W1", "W2", "W3", "b1", "b2", "b3"}
    for name, oracle in oracles.items():
        assert {key for key in oracle if not key.startswith(tuple(prefixes[name]))} <= inputs


@pytest.mark.parametrize(("phi", "depth", "bias"), INFINITE)
def test_infinite_mlp(oracles, phi, depth, bias):
    oracle = oracles["infinite_mlp"]
    net = predvar.MLP(depth=depth, activation=phi, sigma_w=float(oracle["sigma_w"]), sigma_b=bias)
    nngp, ntk = predvar.infinite_kernels(net, np.concatenate([oracle["x_train"], oracle["x_test"]]))
    q = ntk[12:, :12] @ PseudoInverse(ntk[:12, :12]).matrix
    prior = infinite.prior_variance(net, oracle["x_test"])
    variance = linear.infinite_width_variance(prior, nngp[12:, :12], nngp[:12, :12], q)
    ours = {"nngp": nngp, "ntk": ntk, "mean": q @ oracle["y_train"], "var": variance}
    for name, expected in results(oracle, f"{phi}_L{depth}_b{bias}_").items():
        assert_allclose(ours[name], expected, rtol=0, atol=1e-6 if phi == "relu" else 1e-9, err_msg=name)


@pytest.mark.parametrize(("file", "phi", "bias"), FINITE)
@pytest.mark.long
def test_finite_network(oracles, file, phi, bias):
    oracle = oracles[file]
    train, y, test = oracle["x_train"], oracle["y_train"], oracle["x_test"]
    (size, outputs), both = y.shape, np.concatenate([train, test])
    kind = predvar.CNN if file == "finite_cnn" else predvar.MLP
    net = kind(width=len(oracle["b1"]), outputs=outputs, activation=phi, sigma_b=bias)
    weights = {name: oracle[name] for name in ("W1", "b1", "W2", "b2", "W3", "b3")}

    whole = LayerwiseKernel(net, weights, both)
    ntk = whole.gram().reshape(len(both), outputs, len(both), outputs).transpose(0, 2, 1, 3)
    trace = np.trace(ntk, axis1=2, axis2=3) / outputs
    # With the trace-averaged kernel as the reference, lin_a is the oracle's `pred_trace`.
    kernel = LayerwiseKernel(net, weights, train)
    member = linear.fit(kernel, PseudoInverse(trace[:size, :size]), y, expand=False)
    signals = linear.predict(kernel, member, test, trace[size:, :size])
    ours = {"f0": whole.outputs, "ntk": ntk, "ntk_trace": trace, "pred": signals["lin"], "pred_trace": signals["lin_a"]}
    ours["infinite_nngp"], ours["infinite_ntk"] = predvar.infinite_kernels(net, both)
    for name, expected in results(oracle, f"{phi}_b{bias}_").items():
        assert_allclose(ours[name], expected, rtol=0, atol=1e-6 if "infinite" in name else 1e-10, err_msg=name)
