preset: quick
run: old
seed: 0
require_all: false
plot: {dpi: 30, font_size: 8.0}
compute: {threads: 1, gpu: false, checkpoint_seconds: 60.0}
embedded_mnist: true
svhn_pool: 5000
datasets:
  trees:
    train: train.csv
    test: test.csv
    target: kind
    task: auto
    ignore: []
  far:
    test: far.csv
    task: auto
    ignore: []
ood_sets:
  mnist: [fashion_mnist, digits]
  cifar10: [svhn, cifar100]
toy_variance:
  grid: 5
  extent: 6.0
  ensembles:
    depth1:
      members: 4
      block: 512
      width: 32
      network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
width_scaling: {}
ood_width:
  trees:
    data: {name: trees, train: all, test: all, classes: auto, standardise: channel}
    ood: [far]
    ensembles:
      mlp:
        members: 4
        block: 256
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [32]
survival: {}
ood_trained:
  trees:
    data: {name: trees, train: all, test: all, classes: auto, standardise: channel}
    ood: [far]
    ensembles:
      mlp:
        members: 3
        block: 256
        width: 32
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    descent: {tolerance: 0.01, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
ood_sgd:
  trees:
    members: 3
    block: 256
    width: 8
    data: {name: trees, train: all, test: all, classes: auto, standardise: channel}
    ood: [far]
    network: {kind: mlp, depth: 1, dropout: 0.0}
    sgd: {epochs: 3, batch: 6, learning_rate: 0.02, momentum: 0.9, weight_decay: 0.0005, crop: 0, flip: false, shared_batches: true}
format: 1
