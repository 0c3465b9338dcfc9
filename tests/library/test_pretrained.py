"""`predvar.isolate` with a part of the weights given."""

import flax.linen as nn
import jax
import numpy as np
import pytest
from flax import nnx
from numpy.testing import assert_allclose

import predvar

X = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
BODY = {"kernel": np.arange(6.0).reshape(3, 2) / 6, "bias": np.array([0.5, -0.5])}
STATISTICS = {"mean": np.array([1.0, -1.0])}
FEATURES = (X @ BODY["kernel"] + BODY["bias"] - STATISTICS["mean"]) / np.sqrt(1 + 1e-5)


class LinenNet(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(2, name="head")(
            nn.BatchNorm(use_running_average=True, name="norm")(nn.Dense(2, name="body")(x))
        )


class NnxNet(nnx.Module):
    def __init__(self, rngs):
        self.body, self.head = nnx.Linear(3, 2, rngs=rngs), nnx.Linear(2, 2, rngs=rngs)
        self.norm, self.drop = nnx.BatchNorm(2, use_running_average=True, rngs=rngs), nnx.Dropout(0.0, rngs=rngs)

    def __call__(self, x):
        return self.head(self.drop(self.norm(self.body(x))))


def linen(keep):
    """A member's first output, its trained body, and the head that the bare model draws."""
    net = predvar.isolate(LinenNet(), keep, pretrained={"params": {"body": BODY}, "batch_stats": {"norm": STATISTICS}})
    variables, bare = net.init(jax.random.key(1), X), LinenNet().init(jax.random.key(1), X)
    assert isinstance(hash(net), int)
    return net.apply(variables, X), variables["params"]["body"]["kernel"], bare["params"]["head"]["kernel"]


def with_nnx(keep):
    net = predvar.isolate(NnxNet, keep, pretrained={"body": BODY, "norm": STATISTICS})(nnx.Rngs(1))
    return net(X), net.trained.body.kernel[...], NnxNet(nnx.Rngs(1)).head.kernel[...]


@pytest.mark.parametrize("member", [linen, with_nnx])
@pytest.mark.long
def test_every_draw_gets_the_given_weights_and_keeps_its_own_head(member):
    for keep in ("kernel", "function", "both"):
        output, body, head = member(keep)
        assert_allclose(output, 0 if keep == "kernel" else FEATURES @ head, atol=0 if keep == "kernel" else 1e-5)
        assert_allclose(body, BODY["kernel"], rtol=1e-6)


@pytest.mark.long
def test_a_part_may_be_plain_parameters_an_nnx_state_or_a_module_and_is_copied():
    variables = predvar.isolate(LinenNet(), pretrained={"body": BODY}).init(jax.random.key(1), X)
    assert_allclose(variables["frozen"]["member"]["body"]["bias"], BODY["bias"])
    old = NnxNet(nnx.Rngs(7))
    for given in ({"body": old.body, "drop": old.drop}, {"body": nnx.state(old.body)}, nnx.state(old)):
        net = predvar.isolate(NnxNet, pretrained=given)(nnx.Rngs(1))
        kernel = net.trained.body.kernel[...]
        assert (kernel == old.body.kernel[...]).all() and not net(X).any()
        assert kernel.unsafe_buffer_pointer() != old.body.kernel[...].unsafe_buffer_pointer()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bdoy": BODY}, "has 'bdoy', but the model there has only .*'body'"),
        ({"body": {"bias": np.ones(3)}}, r"\['body'\]\['bias'\] has shape \(3,\), but the model's has \(2,\)"),
        ({"body": np.ones(3)}, r"\['body'\] should be a dictionary"),
        ([BODY], "must be a dictionary"),
    ],
)
def test_weights_that_do_not_fit_are_named(given, message):
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.isolate(LinenNet(), pretrained=given).init(jax.random.key(1), X)
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.isolate(NnxNet, pretrained=given)(nnx.Rngs(1))


def test_a_pytorch_module_or_its_class_is_refused_at_once():
    class Mine(type("Module", (), {"__module__": "torch.nn.modules.module", "__call__": id})):
        pass

    for model in (Mine, Mine()):
        with pytest.raises(predvar.PredvarError, match="Mine is a PyTorch module"):
            predvar.isolate(model)


def test_weights_without_their_batch_statistics_are_refused():
    given = {"body": BODY, "norm": {"scale": np.ones(2), "bias": np.zeros(2)}}
    with pytest.raises(predvar.PredvarError, match="weights of norm but not its batch_stats"):
        predvar.isolate(LinenNet(), "both", pretrained=given).init(jax.random.key(1), X)
    with pytest.raises(predvar.PredvarError, match="weights of norm but not its batch_stats"):
        predvar.isolate(NnxNet, pretrained=nnx.state(NnxNet(nnx.Rngs(7)), nnx.Param))(nnx.Rngs(1))

    def build(rngs):
        norm = nnx.BatchNorm(2, use_scale=False, use_bias=False, rngs=rngs)
        return nnx.Sequential(nnx.Sequential(nnx.Linear(3, 2, rngs=rngs), norm), nnx.Linear(2, 2, rngs=rngs))

    with pytest.raises(predvar.PredvarError, match="weights of layers/0/layers/1 but not its batch_stats"):
        predvar.isolate(build, pretrained={"layers": {0: {"layers": {0: BODY}}}})(nnx.Rngs(1))
