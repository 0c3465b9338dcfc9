"""Full-batch training by momentum and by flow, and the constructions under it."""

from collections import defaultdict
from functools import partial

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import predvar
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, PRIOR
from predvar.ensembles.descent import EPS, DescentOptions, Flow, Momentum, NetworkDescent
from predvar.ensembles.monitor import Diverged
from predvar.ensembles.reference import ReferenceKernel
from predvar.ensembles.span import Span
from predvar.ensembles.twins import PairedMember
from predvar.kernels import infinite
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import draw, forward

ALL = [PLAIN, FUNCTIONAL, KERNEL]


@pytest.fixture
def problem(rng):
    return rng.normal(size=(8, 12)), np.eye(2)[np.arange(8) % 2], rng.normal(size=(20, 12))


def predict(paired, *arguments):
    """A member's predictions, by the name of each model."""
    return {model.name: values for model, values in paired.predict(*arguments).items()}


def predictions(net, problem, members, constructions=ALL, **settings):
    x, y, points = problem
    descent = NetworkDescent(net, x, DescentOptions(tolerance=1e-8, max_steps=50_000, **settings))
    reference, found = PseudoInverse(infinite.kernels(net, x, x)[1]), []
    for member in range(members):
        paired = PairedMember(net, x, 0, member, constructions)
        trained = {each.model("gd"): paired.train(each, descent, y) for each in constructions}
        assert all(losses[-1] < 1e-8 for _, losses in trained.values())
        found.append(
            predict(paired, {model: fit[0] for model, fit in trained.items()}, paired.fit_twins(y, reference), points)
        )
    return {name: np.stack([member[name] for member in found]) for name in found[0]}


@pytest.mark.parametrize("method", ["momentum", "flow"])
@pytest.mark.parametrize("construction", ALL, ids=lambda each: each.name)
@pytest.mark.long
def test_descent_on_a_linearised_network_reaches_the_twin(problem, construction, method):
    (x, y, points), net = problem, predvar.MLP(width=16, outputs=2, activation="softplus")
    paired = PairedMember(net, x, 0, 0, ALL)
    initial = {
        name: jax.tree.map(partial(np.asarray, dtype=float), each.weights) for name, each in paired.initial.items()
    }
    start = initial[construction.start]

    def g(change, inputs):
        value, slope = jax.jvp(lambda w: forward(net, w, inputs), (start,), (change,))
        return construction.output(value + slope, {name: forward(net, w, inputs) for name, w in initial.items()})

    reference = infinite.kernels(net, x, x)[1]
    descent, rate = Flow(g, 1e-18, 20_000, reference, fused=True), EPS
    if method == "momentum":
        descent, rate = Momentum(g, 1e-18, 20_000, 0.97, fused=True), 1 / paired.initial[construction.start].curvature
    change, _ = descent(jax.tree.map(np.zeros_like, start), x, y, rate)
    twins = paired.fit_twins(y, PseudoInverse(reference))
    expected = predict(paired, defaultdict(lambda: start), twins, points)[construction.model("lin")]
    with jax.enable_x64(True):
        assert_allclose(g(change, points), expected, atol=1e-6)


@pytest.mark.long
def test_ramped_momentum_and_flow_give_the_members_of_plain_descent(problem):
    net = predvar.MLP(width=64, outputs=2)
    plain = predictions(net, problem, 12, [PLAIN], method="momentum", momentum=0.0, step_size=0.25)["gd"]
    for method in ("momentum", "flow"):
        fast = predictions(net, problem, 12, [PLAIN], method=method)["gd"]
        assert fast.var(axis=0).mean() == pytest.approx(plain.var(axis=0).mean(), rel=0.05)
        assert np.mean((fast - plain) ** 2) < 0.01 * plain.var(axis=0).mean()


@pytest.mark.long
def test_flow_gives_the_members_of_plain_descent_in_a_narrow_cnn(problem):
    x, y, points = problem
    images, net = (x.reshape(8, 4, 3, 1), y, points.reshape(20, 4, 3, 1)), predvar.CNN(width=32, outputs=2, stride=2)
    plain = predictions(net, images, 4, [PLAIN], method="momentum", momentum=0.0, step_size=0.25)["gd"]
    flow = predictions(net, images, 4, [PLAIN], method="flow")["gd"]
    assert flow.var(axis=0).mean() == pytest.approx(plain.var(axis=0).mean(), rel=0.05)
    assert np.mean((flow - plain) ** 2) < 0.01 * plain.var(axis=0).mean()


@pytest.mark.long
def test_flow_nears_plain_descent_as_its_step_shrinks(problem):
    net = predvar.MLP(width=32, outputs=2, activation="softplus")
    plain = predictions(net, problem, 3, [PLAIN], method="momentum", momentum=0.0, step_size=0.1)["gd"]
    coarse, fine = (predictions(net, problem, 3, [PLAIN], method="flow", step_size=size)["gd"] for size in (1, 0.1))
    assert np.abs(fine - plain).mean() < 0.5 * np.abs(coarse - plain).mean()


@pytest.mark.long
def test_flow_takes_few_steps_where_descent_is_stiff_and_ignores_duplicate_points(rng):
    x = rng.normal(size=(40, 3))
    x, y, net = np.concatenate([x, x[:2]]), np.sign(np.concatenate([x, x[:2]])[:, :1]), predvar.MLP(width=256)
    paired = PairedMember(net, x, 0, 0, [KERNEL])
    flow, ramp = (
        paired.train(KERNEL, NetworkDescent(net, x, DescentOptions(method=m)), y)[1] for m in ("flow", "momentum")
    )
    assert max(flow[-1], ramp[-1]) < 1e-4
    assert 3 * len(flow) < len(ramp)


@pytest.mark.long
def test_members_in_the_span_predict_as_whole_ones_do(problem):
    (x, y, points), net, every = problem, predvar.MLP(width=16, outputs=2, activation="softplus"), [*ALL, PRIOR]
    spec, reference = DescentOptions(method="flow"), PseudoInverse(infinite.kernels(net, x, x)[1])
    found = []
    for span in (None, Span(x)):
        at, first = span.project(points) if span else points, PairedMember(net, x, 0, 0, every, span)
        paired = PairedMember(net, x, 0, 1, every, span, sibling=first if span else None)
        descent = NetworkDescent(net, span.x if span else x, spec)
        trained = {each.model("gd"): paired.train(each, descent, y)[0] for each in every}
        found.append(predict(paired, trained, paired.fit_twins(y, reference), at))
    assert trained["gd"]["W1"].shape == (8, 16)
    assert set(found[0]) == {"gd", "gd_a", "gd_c", "gd_prior", "lin", "lin_a", "lin_c"}
    jax.tree.map(partial(assert_allclose, atol=1e-9), *found)


def test_the_gaussian_process_has_the_variance_of_the_conditioned_joint_kernel(problem):
    (x, _, points), net = problem, predvar.MLP(width=16)
    expected = [1 / np.linalg.inv(infinite.kernels(net, *[np.vstack([x, p])] * 2)[1])[-1, -1] for p in points]
    assert_allclose(ReferenceKernel(net, x, np.zeros((len(x), 1))).posterior_variance(points), expected, rtol=1e-8)
    assert_allclose(ReferenceKernel(net, x, np.zeros((len(x), 1))).posterior_variance(x), 0, atol=1e-8)


@pytest.mark.long
def test_a_wide_softplus_network_lands_near_its_twin_and_a_narrow_one_further_off(problem):
    narrow, wide = (predictions(predvar.MLP(width, 1, 2, "softplus"), problem, 4) for width in (32, 2048))
    for each in ALL:
        far, near = (np.abs(found[each.model("gd")] - found[each.model("lin")]).mean() for found in (narrow, wide))
        assert near < 0.01
        assert far > 10 * near


@pytest.mark.long
def test_training_in_the_span_of_the_inputs_is_exact_and_so_is_fusing(problem):
    (x, y, _), net = problem, predvar.MLP(width=16, outputs=2)
    weights, span = jax.tree.map(partial(np.asarray, dtype=float), draw(net, (12,), 0, 0)), Span(x)
    reduced = NetworkDescent(net, span.x, DescentOptions(method="momentum", tolerance=1e-30, max_steps=77))
    assert reduced.x.shape == (8, 8)
    fast, curve = reduced(span.reduce(weights), y, lambda: 100.0)
    slow, expected = Momentum(partial(forward, net), 1e-30, 77, 0.97, fused=False)(weights, x, y, 0.01)
    assert len(curve) == 78
    assert_allclose(curve, expected, rtol=1e-9)
    jax.tree.map(partial(assert_allclose, atol=1e-11), fast, span.reduce(slow))


@pytest.mark.long
def test_gd_members_start_as_their_construction_says(problem):
    (x, y, points), net = problem, predvar.MLP(width=16, outputs=2)
    members = [PairedMember(net, x, 0, member, ALL) for member in (0, 1)]
    starts = [{each.model("gd"): member.initial[each.start].weights for each in ALL} for member in members]
    first, second = (predict(m, s, defaultdict(lambda: 0 * y), points) for m, s in zip(members, starts, strict=True))
    assert_array_equal(first["gd_c"], 0)
    jax.tree.map(assert_array_equal, starts[0]["gd_a"], starts[1]["gd_a"])
    assert_array_equal(first["gd_a"], first["gd"])
    assert np.abs(first["gd_a"] - second["gd_a"]).mean() > 0.1


@pytest.mark.long
def test_descent_reports_divergence(problem):
    (x, y, _), net = problem, predvar.MLP(width=16, outputs=2)
    with pytest.raises(Diverged, match=r"at step \d"):
        PairedMember(net, x, 0, 0, [PLAIN]).train(
            PLAIN, NetworkDescent(net, x, DescentOptions(method="momentum", precision="float32", step_size=100)), y
        )
