"""The control `unpaired`, and the scale of the added function."""

import flax.linen as nn
import numpy as np
import pytest
from numpy.testing import assert_allclose

from predvar.analysis.metrics import auroc
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, PRIOR, UNPAIRED, Draw
from predvar.ensembles.by_descent import DescentEnsemble
from predvar.ensembles.by_sgd import SgdEnsemble
from predvar.ensembles.descent import DescentOptions
from predvar.ensembles.optimisers import Recipe
from predvar.errors import PredvarError
from predvar.models.classifiers import BuiltInClassifier, DenseClassifier
from predvar.models.networks import MLP, draw, forward

pytestmark = pytest.mark.long


@pytest.fixture
def problem(rng):
    x = rng.normal(size=(6, 3))
    return x, np.sin(x[:, :1]), rng.normal(size=(40, 3))


def twins(width, problem, constructions, members):
    """The linear twins, by construction. No member is trained."""
    x, y, points = problem
    ensemble = DescentEnsemble(MLP(width=width, depth=1, activation="erf"), x, y, constructions)
    values = {construction.name: [] for construction in constructions}
    for number in range(members):
        member = ensemble.untrained(number)
        untrained = {each.model("gd"): member.initial[each.start].weights for each in constructions}
        predicted = member.predict(untrained, member.fit_twins(y, ensemble.reference.inverse), points)
        for model in (model for model in predicted if model.trainer == "lin"):
            values[model.construction].append(predicted[model])
    return {name: np.array(members) for name, members in values.items()}


def test_the_control_tends_to_the_plain_ensemble_as_the_width_grows(problem):
    """It has the initial function of a plain member that starts from theta_p, and only another draw's kernel."""
    x, y, points = problem

    def gap(width):
        net = MLP(width=width, depth=1, activation="erf")
        ensemble = DescentEnsemble(net, x, y, [PLAIN, UNPAIRED], DescentOptions(tolerance=1e-8))
        numbers = range(6)
        control = ensemble.predict(map(ensemble.train, numbers), points)["prediction"].sel(model="gd_unpaired").values
        from_prior = (ensemble.train(Draw.PRIOR.index_for(number)) for number in numbers)
        plain = ensemble.predict(from_prior, points)["prediction"].sel(model="gd").values
        return np.sqrt(np.mean((control - plain) ** 2) / plain.var(axis=0, ddof=1).mean())

    narrow, wide = gap(64), gap(16_384)
    # Kernels differ by the inverse root of the width, so the gap should fall 16-fold.
    assert wide < narrow / 8 and wide < 0.1


def test_a_scale_multiplies_the_linear_functional_noise_and_leaves_its_auroc(problem):
    whole, scaled = (twins(64, problem, [FUNCTIONAL.scaled(s)], 5)["a"].var(axis=0)[:, 0] for s in (1, 0.3))
    assert_allclose(scaled, 0.3**2 * whole, rtol=1e-6)
    far = np.linalg.norm(problem[2], axis=1) > 1.5
    assert 0.5 != auroc(scaled[~far], scaled[far]) == auroc(whole[~far], whole[far])


def test_the_control_without_its_added_function_is_kernel_noise_alone(problem):
    found = twins(64, problem, [KERNEL, UNPAIRED.scaled(1e-12)], 2)
    assert_allclose(found["unpaired"], found["c"], atol=1e-9)


@pytest.mark.parametrize("scale", [1, 0.3])
def test_members_start_as_their_formulas_say_under_descent(problem, scale):
    x, y, points = problem
    net, constructions = MLP(width=16, depth=1), [each.scaled(scale) for each in (FUNCTIONAL, UNPAIRED, PRIOR)]
    # This tolerance is met before the first step.
    ensemble = DescentEnsemble(net, x, y, constructions, DescentOptions(tolerance=1e9))
    start = ensemble.predict([ensemble.train(2)], points)["prediction"].isel(member=0)
    own, prior = (forward(net, draw(net, (3,), 0, each.index_for(2)), points) for each in (Draw.MEMBER, Draw.PRIOR))
    for model, expected in {"gd_a": scale * own, "gd_unpaired": scale * prior, "gd_prior": own + scale * prior}.items():
        assert_allclose(start.sel(model=model), expected, atol=1e-5)


def test_members_start_as_their_formulas_say_under_sgd(problem):
    x, y, points = problem
    model, constructions = DenseClassifier(width=16, depth=1, classes=1), [FUNCTIONAL.scaled(0.3), UNPAIRED.scaled(0.3)]
    ensemble = SgdEnsemble(model, x, y, constructions, Recipe(loss="squared_error", learning_rate=1e-12, epochs=1))
    start = ensemble.predict([ensemble.train(2)], points)["prediction"].isel(member=0)
    for name, added in {"sgd_a": Draw.MEMBER, "sgd_unpaired": Draw.PRIOR}.items():
        expected = model.apply(model.draw((3,), 0, added.index_for(2)), points, False)
        assert_allclose(start.sel(model=name), 0.3 * expected, atol=1e-5)


class Normalised(BuiltInClassifier):
    @nn.compact
    def __call__(self, x, train):
        x = nn.BatchNorm(use_running_average=not train)(nn.Dense(self.width)(x))
        return nn.Dense(self.classes)(nn.Dropout(0.5, deterministic=not train)(x))


def test_a_new_network_with_modes_starts_at_zero_when_its_initial_function_is_subtracted(problem):
    x, y, _ = problem
    ensemble = SgdEnsemble(Normalised(8, 1, 1), x, y, [KERNEL], Recipe(loss="squared_error", epochs=1))
    assert ensemble.train(0).fits["sgd_c"]["losses"][0] == pytest.approx(np.mean(y**2))


def test_a_new_network_s_own_parameter_is_not_silently_drawn_as_zero():
    class Gained(BuiltInClassifier):
        @nn.compact
        def __call__(self, x, train):
            return self.param("gain", nn.initializers.ones, (1,)) * x

    with pytest.raises(PredvarError, match="'gain', so it needs a `draw`"):
        Gained(8, 1, 1).draw((3,), 0, 0)
