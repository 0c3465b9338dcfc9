"""One hidden ReLU layer: v_a and the limits of h v_c, h v_i and h v_cor, from a single neuron.

With z the neuron's pre-activation, v its readout weight and G = E[z z'], its kernel is

    psi = A + v^2 B + sigma_b^2,    A = sigma_w^2 phi(z) phi(z'),    B = sigma_w^2 phi'(z) phi'(z') G

and with dpsi = psi - Tbar, s = sigma_w v phi(z), u = (dpsi(x,X) - Qbar dpsi(X,X)) Tbar^+ and
rho = s(x) - Qbar s(X):

    h v_c = E[(u Y)^2]        h v_i = E[u K(X,X) u']
    h v_cor = 2 E[u dpsi(X,X)] Tbar^+ (K(X,x) - K(X,X) Qbar') - 2 E[rho (u s(X))]
"""

import math

import numpy as np
from jaxtyping import Float
from scipy.special import ndtri
from scipy.stats import qmc

from predvar.kernels import gaussian
from predvar.kernels.solvers import PseudoInverse

Terms = dict[str, Float[np.ndarray, " n"]]


def _augment(x: np.ndarray, sigma_w: float, sigma_b: float) -> np.ndarray:
    """Inputs whose product with a standard normal vector is the pre-activation."""
    return np.column_stack([sigma_w * x / math.sqrt(x.shape[1]), np.full(len(x), sigma_b)])


def by_quadrature(
    x_train: np.ndarray, y: Float[np.ndarray, " N"], x: np.ndarray, sigma_w: float, sigma_b: float, log2_nodes: int = 17
) -> Terms:
    """Any training set: v is integrated exactly, and the input weights over Sobol points."""
    size = len(x_train)
    inputs = _augment(np.concatenate([x_train, x]), sigma_w, sigma_b)
    g, q = inputs @ inputs[:size].T, np.sum(inputs**2, axis=1)
    value, slope = gaussian.relu(q[:, None], q[None, :size], g)
    k = sigma_w**2 * value + sigma_b**2
    tbar = k + sigma_w**2 * slope * g
    inverse = PseudoInverse(tbar[:size]).matrix
    qbar = tbar[size:] @ inverse
    pull = inverse @ (k[size:].T - k[:size] @ qbar.T)

    def neuron_terms(weights: np.ndarray) -> np.ndarray:
        z = weights @ inputs.T
        s, active = sigma_w * np.maximum(z, 0), sigma_w * (z > 0)
        # dpsi and u are p + v^2 r; the first axis holds p and r.
        dpsi = np.stack(
            [s[:, :, None] * s[:, None, :size] + sigma_b**2 - tbar, active[:, :, None] * active[:, None, :size] * g]
        )
        u = (dpsi[:, :, size:] - qbar @ dpsi[:, :, :size]) @ inverse
        v_c = _over_readout(u @ y, u @ y)
        v_i = _over_readout(u @ k[:size], u).sum(axis=-1)
        bias = _over_readout(u, (dpsi[:, :, :size] @ pull).swapaxes(2, 3)).sum(axis=-1)
        rho = s[:, size:] - s[:, :size] @ qbar.T
        overlap = rho * np.einsum("mxn,mn->mx", u[0] + 3 * u[1], s[:, :size])
        return np.stack([v_c, v_i, 2 * bias - 2 * overlap]).mean(axis=1)

    nodes = ndtri(qmc.Sobol(inputs.shape[1], rng=0).random_base2(log2_nodes).clip(1e-12))
    v_c, v_i, v_cor = np.mean([neuron_terms(block) for block in np.split(nodes, len(nodes) // 128)], axis=0)
    v_a = sigma_w**2 * q[size:] / 2 + sigma_b**2 + np.sum((qbar @ k[:size] - 2 * k[size:]) * qbar, axis=1)
    return {"v_a": v_a, "v_c": v_c, "v_i": v_i, "v_cor": v_cor}


def _over_readout(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """E[(a0 + v^2 a1)(b0 + v^2 b1)], from E[v^2] = 1 and E[v^4] = 3."""
    return (a[0] + a[1]) * (b[0] + b[1]) + 2 * a[1] * b[1]


def closed_form(x_train: Float[np.ndarray, " d"], y: float, x: np.ndarray, sigma_w: float, sigma_b: float) -> Terms:
    """One training point: only the moments m_ij = E[z^i z'^j; z > 0, z' > 0] appear, z being at that point."""
    inputs = _augment(np.concatenate([x_train[None], x]), sigma_w, sigma_b)
    q0, q1, g = inputs[0] @ inputs[0], np.sum(inputs[1:] ** 2, axis=1), inputs[1:] @ inputs[0]
    cos = gaussian.correlation(q0, q1, g)
    sin, arc, s0, s1 = np.sqrt(1 - cos**2), np.pi - np.arccos(cos), np.sqrt(q0), np.sqrt(q1)
    m00 = arc / (2 * np.pi)
    m11 = s0 * s1 * (sin + arc * cos) / (2 * np.pi)
    m20 = q0 * (arc + sin * cos) / (2 * np.pi)
    m22 = q0 * q1 * (3 * sin * cos + arc * (1 + 2 * cos**2)) / (2 * np.pi)
    m31 = q0 * s0 * s1 * (3 * arc * cos + sin * (2 + cos**2)) / (2 * np.pi)

    w2, b2 = sigma_w**2, sigma_b**2
    k00, k01, k11 = w2 * q0 / 2 + b2, w2 * m11 + b2, w2 * q1 / 2 + b2
    mean0, mean1 = w2 * q0, w2 * (m11 + g * m00)
    tbar = mean0 + b2
    qbar = (mean1 + b2) / tbar
    # Covariances of psi(X,X) and psi(x,X).
    c00 = w2**2 * 4 * q0**2 - mean0**2
    c01 = w2**2 * (m31 + q0 * m11 + g * m20 + 3 * g * q0 * m00) - mean0 * mean1
    c11 = w2**2 * (m22 + 2 * g * m11 + 3 * g**2 * m00) - mean1**2
    u_squared = (c11 - 2 * qbar * c01 + qbar**2 * c00) / tbar**2
    # E[s_a s(X) dpsi_b], with a and b each at x (1) or at X (0).
    e11 = w2**2 * (m22 + 3 * g * m11) - w2 * m11 * mean1
    e10 = w2**2 * (m31 + 3 * q0 * m11) - w2 * m11 * mean0
    e01 = w2**2 * (m31 + 3 * g * m20) - w2 * q0 / 2 * mean1
    e00 = w2**2 * 3 * q0**2 - w2 * q0 / 2 * mean0
    overlap = (e11 - qbar * (e10 + e01) + qbar**2 * e00) / tbar
    return {
        "v_a": k11 + qbar**2 * k00 - 2 * qbar * k01,
        "v_c": u_squared * y**2,
        "v_i": u_squared * k00,
        "v_cor": 2 * (c01 - qbar * c00) * (k01 - k00 * qbar) / tbar**2 - 2 * overlap,
    }
