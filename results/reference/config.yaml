preset: default
run: reference
seed: 0
require_all: true
plot: {dpi: 200, font_size: 8.0}
compute: {threads: 1, gpu: false, checkpoint_seconds: 60.0}
embedded_mnist: true
svhn_pool: 5000
datasets: {}
ood_sets:
  mnist: [fashion_mnist, kmnist, digits, photo_patches]
  cifar10: [svhn, cifar100, isun]
toy_variance:
  grid: 41
  extent: 6.0
  ensembles:
    depth1:
      members: 512
      block: 512
      width: 512
      network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    depth2:
      members: 512
      block: 512
      width: 512
      network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
toy_theory: {members: 8192, block: 8192, width: 512, probes: 13, radius: 4.0}
toy_trained:
  members: 48
  block: 48
  width: 256
  network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
  grid: 41
  extent: 6.0
  descent: {tolerance: 0.0001, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
width_scaling:
  mnist:
    members: 1024
    block: 1024
    network: {kind: mlp, depth: 2, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    widths: [64, 128, 256, 512, 1024]
    data: {name: mnist, train: 20, test: 64, classes: auto, standardise: channel}
  cifar10:
    members: 512
    block: 1024
    network: {kind: mlp, depth: 2, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    widths: [64, 128, 256, 512, 1024]
    data: {name: cifar10, train: 20, test: 64, classes: auto, standardise: channel}
ood_width:
  mnist:
    data: {name: mnist, train: 100, test: 500, classes: auto, standardise: channel}
    ensembles:
      mlp:
        members: 32
        block: 256
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024]
      cnn:
        members: 16
        block: 256
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [8, 16, 32, 64]
  cifar10:
    data: {name: cifar10, train: 100, test: 500, classes: auto, standardise: channel}
    ensembles:
      mlp:
        members: 32
        block: 256
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024]
      cnn:
        members: 16
        block: 256
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [8, 16, 32, 64]
survival:
  mnist:
    data: {name: mnist, train: 50, test: 200, classes: auto, standardise: channel}
    ensembles:
      softplus:
        members: 24
        block: 256
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
      relu:
        members: 24
        block: 256
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
    descent: {tolerance: 1.0e-06, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
  cifar10:
    data: {name: cifar10, train: 50, test: 200, classes: auto, standardise: channel}
    ensembles:
      softplus:
        members: 24
        block: 256
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
      relu:
        members: 24
        block: 256
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
    descent: {tolerance: 1.0e-06, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
ood_trained:
  mnist:
    data: {name: mnist, train: 200, test: 1000, classes: auto, standardise: channel}
    ensembles:
      mlp:
        members: 5
        block: 256
        width: 512
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
      cnn:
        members: 5
        block: 256
        width: 32
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        train: 100
    descent: {tolerance: 0.0001, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float32}
  cifar10:
    data: {name: cifar10, train: 200, test: 1000, classes: auto, standardise: channel}
    ensembles:
      mlp:
        members: 5
        block: 256
        width: 512
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
      cnn:
        members: 5
        block: 256
        width: 32
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        train: 50
    descent: {tolerance: 0.0001, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float32}
ood_sgd:
  mnist:
    members: 5
    block: 256
    width: 16
    data: {name: mnist, train: 4000, test: 1000, classes: auto, standardise: channel}
    network: {kind: cnn, depth: 3, dropout: 0.0}
    sgd: {epochs: 10, batch: 64, learning_rate: 0.02, momentum: 0.9, weight_decay: 0.0005, crop: 2, flip: false,
      shared_batches: true}
  cifar10:
    members: 5
    block: 256
    width: 16
    data: {name: cifar10, train: 6000, test: 1000, classes: auto, standardise: channel}
    network: {kind: cnn, depth: 3, dropout: 0.0}
    sgd: {epochs: 8, batch: 64, learning_rate: 0.02, momentum: 0.9, weight_decay: 0.0005, crop: 2, flip: true, shared_batches: true}
format: 1
