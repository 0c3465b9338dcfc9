preset: quick
run: reference-old
seed: 0
require_all: false
plot: {dpi: 30, font_size: 8.0}
compute: {threads: 1, gpu: false, checkpoint_seconds: 60.0}
embedded_mnist: true
svhn_pool: 5000
datasets:
  trees:
    target: kind
    task: auto
    ignore: []
    no_header: false
    drop_missing: false
    train: train.csv
    test: test.csv
  far:
    task: auto
    ignore: []
    no_header: false
    drop_missing: false
    test: far.csv
ood_sets:
  mnist: [fashion_mnist, digits]
  cifar10: [svhn, cifar100]
toy_variance:
  data: star
  grid: 5
  extent: 6.0
  ensembles:
    depth1:
      members: 3
      block: 512
      width: 32
      network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
toy_theory: {members: 4, block: 8192, width: 32, probes: 2, radius: 4.0}
toy_trained:
  members: 2
  block: 48
  width: 32
  network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
  data: ring
  grid: 5
  extent: 6.0
  descent: {method: flow, tolerance: 0.01, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
toy_gap:
  members: 2
  block: 256
  width: 32
  network: {kind: mlp, depth: 1, activation: erf, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
  grid: 5
  extent: 2.4
  descent: {method: flow, tolerance: 0.01, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
width_scaling:
  trees:
    members: 3
    block: 256
    network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    widths: [16, 32]
    data: {name: trees, train: 6, test: all, classes: auto, standardise: channel}
    ensembles:
      deep:
        members: 3
        block: 256
        network: {kind: mlp, depth: 2, activation: erf, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [16, 32]
        train: 3
ood_width:
  trees:
    data: {name: trees, train: 6, test: all, classes: auto, standardise: channel}
    ood: [far]
    replicates: 1
    fresh_data: false
    ensembles:
      mlp:
        members: 3
        block: 256
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [32]
survival:
  trees:
    data: {name: trees, train: 6, test: all, classes: auto, standardise: channel}
    ensembles:
      softplus:
        members: 3
        block: 256
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [16, 32]
        constructions: [c]
    descent: {method: momentum, tolerance: 0.01, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
erasure:
  trees:
    members: 3
    block: 256
    network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    widths: [16, 32]
    data: {name: trees, train: 6, test: all, classes: auto, standardise: channel}
    descent: {method: flow, tolerance: 0.01, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
ood_trained:
  trees:
    data: {name: trees, train: 3, test: all, classes: auto, standardise: channel}
    ood: [far]
    replicates: 2
    fresh_data: false
    constructions: [plain, a, c]
    ensembles:
      mlp:
        members: 3
        block: 256
        width: 16
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    descent: {method: momentum, tolerance: 0.01, max_steps: 12, step_size: 1.0, momentum: 0.97, precision: float64}
ood_sgd:
  trees:
    members: 3
    block: 256
    width: 8
    data: {name: trees, train: 6, test: all, classes: auto, standardise: channel}
    ood: [far]
    replicates: 1
    fresh_data: false
    sweep:
      sgd.epochs: [2, 4]
    constructions: [plain, c]
    network: {kind: mlp, depth: 1, dropout: 0.0}
    sgd: {epochs: 10, batch: 6, learning_rate: 0.02, momentum: 0.9, weight_decay: 0.0005, crop: 0, flip: false,
      shared_batches: true, precision: float32}
format: 1
