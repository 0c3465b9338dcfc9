preset: study
run: reference-study
seed: 0
require_all: true
plot: {dpi: 200, font_size: 8.0}
compute: {threads: 1, gpu: false, checkpoint_seconds: 60.0}
embedded_mnist: false
svhn_pool: 5000
datasets: {}
ood_sets:
  mnist: [fashion_mnist, kmnist, emnist_letters]
  cifar10: [svhn, cifar100, isun]
toy_variance:
  data: ring
  grid: 41
  extent: 6.0
  ensembles:
    depth1:
      members: 512
      block: 512
      width: 512
      network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    depth2:
      members: 256
      block: 512
      width: 256
      network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
  controls:
    members: 128
    block: 256
    width: 512
    network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    data: [star, random1, random2, random3, random4, random5]
    sigma_b: [0.1]
toy_theory: {members: 8192, block: 8192, width: 512, probes: 13, radius: 4.0}
toy_trained:
  members: 48
  block: 48
  width: 256
  network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
  data: ring
  grid: 49
  extent: 6.0
  descent: {method: flow, tolerance: 0.0001, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
toy_gap:
  members: 32
  block: 256
  width: 128
  network: {kind: mlp, depth: 2, activation: erf, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
  grid: 121
  extent: 2.4
  descent: {method: flow, tolerance: 0.0001, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
width_scaling:
  mnist:
    data: {name: mnist, train: 20, test: 64, classes: auto, standardise: channel}
    ensembles:
      mlp:
        members: 512
        block: 1024
        network: {kind: mlp, depth: 2, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
      depth1:
        members: 384
        block: 1024
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
      depth3:
        members: 128
        block: 256
        network: {kind: mlp, depth: 3, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
        train: 10
      conv:
        members: 96
        block: 256
        network: {kind: cnn, depth: 2, activation: softplus, stride: 3, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [32, 64, 128, 256, 512]
        train: 10
  cifar10:
    data: {name: cifar10, train: 20, test: 64, classes: auto, standardise: channel}
    ensembles:
      mlp:
        members: 512
        block: 1024
        network: {kind: mlp, depth: 2, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
      depth1:
        members: 384
        block: 1024
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
      depth3:
        members: 128
        block: 256
        network: {kind: mlp, depth: 3, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 256, 512, 1024, 2048]
        train: 10
      conv:
        members: 96
        block: 256
        network: {kind: cnn, depth: 2, activation: softplus, stride: 3, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [32, 64, 128, 256, 512]
        train: 10
ood_width:
  mnist:
    data: {name: mnist, train: 1000, test: 1000, classes: all, standardise: channel}
    replicates: 4
    fresh_data: true
    keep_predictions: false
    ensembles:
      mlp:
        members: 5
        block: 256
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [256, 512, 1024, 2048]
      cnn:
        members: 5
        block: 256
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [16, 32, 64]
        train: 250
        replicates: 4
  cifar10:
    data: {name: cifar10, train: 1000, test: 1000, classes: all, standardise: channel}
    replicates: 4
    fresh_data: true
    keep_predictions: false
    ensembles:
      mlp:
        members: 5
        block: 256
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [256, 512, 1024, 2048]
      cnn:
        members: 5
        block: 256
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [16, 32, 64]
        train: 250
        replicates: 4
ood_size:
  mnist:
    members: 20
    block: 256
    width: 256
    network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    data: {name: mnist, train: 20000, test: 1000, classes: auto, standardise: channel}
    replicates: 1
    fresh_data: false
    keep_predictions: false
    sizes: [100, 300, 1000, 3000, 10000]
    ridge: 0.0
  cifar10:
    members: 20
    block: 256
    width: 256
    network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    data: {name: cifar10, train: 20000, test: 1000, classes: auto, standardise: channel}
    replicates: 1
    fresh_data: false
    keep_predictions: false
    sizes: [100, 300, 1000, 3000, 10000]
    ridge: 0.0
  resnet18:
    members: 20
    block: 256
    width: 256
    network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    data: {name: cifar10, train: 20000, test: 1000, classes: auto, standardise: channel, features: resnet18}
    sweep:
      data.standardise: [channel, sphere]
    replicates: 1
    fresh_data: false
    keep_predictions: false
    sizes: [100, 300, 1000, 3000, 10000]
    ridge: 0.0
survival:
  mnist:
    data: {name: mnist, train: 50, test: 200, classes: auto, standardise: channel}
    ensembles:
      softplus:
        members: 16
        block: 256
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 512, 2048]
        constructions: [plain, a, c]
      relu:
        members: 16
        block: 256
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 512, 2048]
        constructions: [c]
    descent: {method: flow, tolerance: 1.0e-06, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
    shared_draws: 8
  cifar10:
    data: {name: cifar10, train: 50, test: 200, classes: auto, standardise: channel}
    ensembles:
      softplus:
        members: 16
        block: 256
        network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 512, 2048]
        constructions: [plain, a, c]
      relu:
        members: 16
        block: 256
        network: {kind: mlp, depth: 1, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        widths: [128, 512, 2048]
        constructions: [c]
    descent: {method: flow, tolerance: 1.0e-06, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
    shared_draws: 8
erasure:
  mnist:
    members: 96
    block: 256
    network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    widths: [128, 256, 512]
    data: {name: mnist, train: 20, test: 64, classes: auto, standardise: channel}
    descent: {method: flow, tolerance: 1.0e-10, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
  cifar10:
    members: 96
    block: 256
    network: {kind: mlp, depth: 1, activation: softplus, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    widths: [128, 256, 512]
    data: {name: cifar10, train: 20, test: 64, classes: auto, standardise: channel}
    descent: {method: flow, tolerance: 1.0e-10, max_steps: 20000, step_size: 1.0, momentum: 0.97, precision: float64}
ood_trained:
  mnist:
    data: {name: mnist, train: 1000, test: 1000, classes: auto, standardise: channel}
    replicates: 6
    fresh_data: true
    keep_predictions: false
    baselines: [gp, limit, norm, nearest, nearest_cosine, roughness]
    constructions: [plain, a, c]
    scale: 1.0
    ensembles:
      mlp:
        members: 5
        block: 256
        width: 512
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
      cnn:
        members: 5
        block: 1
        width: 64
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        train: 250
        replicates: 4
    descent: {method: flow, tolerance: 0.0001, max_steps: 20000, step_size: 2.0, momentum: 0.97, precision: float64}
  cifar10:
    data: {name: cifar10, train: 1000, test: 1000, classes: auto, standardise: channel}
    sweep:
      data.standardise: [channel, image]
    replicates: 6
    fresh_data: true
    keep_predictions: false
    baselines: [gp, limit, norm, nearest, nearest_cosine, roughness]
    constructions: [plain, a, c]
    scale: 1.0
    ensembles:
      mlp:
        members: 5
        block: 256
        width: 512
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
      cnn:
        members: 5
        block: 1
        width: 64
        network: {kind: cnn, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
        train: 250
        replicates: 4
    descent: {method: flow, tolerance: 0.0001, max_steps: 20000, step_size: 2.0, momentum: 0.97, precision: float64}
  scale:
    data: {name: mnist, train: 1000, test: 1000, classes: auto, standardise: channel}
    sweep:
      scale: [0.1, 0.3, 1]
    replicates: 4
    fresh_data: true
    keep_predictions: false
    baselines: [max_output, nearest_cosine]
    constructions: [plain, a, unpaired]
    scale: 1.0
    ensembles:
      mlp:
        members: 5
        block: 256
        width: 256
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    descent: {method: flow, tolerance: 0.0001, max_steps: 20000, step_size: 2.0, momentum: 0.97, precision: float64}
  resnet18:
    data: {name: cifar10, train: 1000, test: 1000, classes: auto, standardise: sphere, features: resnet18}
    replicates: 6
    fresh_data: true
    keep_predictions: false
    constructions: [plain, a, c, unpaired]
    scale: 1.0
    ensembles:
      mlp:
        members: 5
        block: 256
        width: 512
        network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    descent: {method: flow, tolerance: 0.0001, max_steps: 20000, step_size: 2.0, momentum: 0.97, precision: float64}
ood_sgd:
  mnist:
    members: 5
    block: 1
    width: 32
    data: {name: mnist, train: 5000, test: 1000, classes: auto, standardise: channel}
    sweep:
      sgd.loss: [squared_error, cross_entropy]
    replicates: 4
    fresh_data: true
    keep_predictions: false
    constructions: [plain, a, c, unpaired]
    scale: 1.0
    network: {kind: cnn, depth: 3, dropout: 0.0, parametrisation: standard}
    sgd: {loss: cross_entropy, tolerance: auto, epochs: 60, batch: 50, optimiser: sgd, learning_rate: 0.04, momentum: 0.9,
      clip: 2.0, weight_decay: 0.0, crop: 0, flip: false, shared_batches: true, precision: float64}
  cifar10:
    members: 5
    block: 1
    width: 32
    data: {name: cifar10, train: 5000, test: 1000, classes: auto, standardise: channel}
    sweep:
      sgd.loss: [squared_error, cross_entropy]
    replicates: 4
    fresh_data: true
    keep_predictions: false
    constructions: [plain, a, c, unpaired]
    scale: 1.0
    network: {kind: cnn, depth: 3, dropout: 0.0, parametrisation: standard}
    sgd: {loss: cross_entropy, tolerance: auto, epochs: 60, batch: 50, optimiser: sgd, learning_rate: 0.04, momentum: 0.9,
      clip: 2.0, weight_decay: 0.0, crop: 0, flip: false, shared_batches: true, precision: float64}
  rate:
    members: 5
    block: 256
    width: 32
    data: {name: mnist, train: 1000, test: 1000, classes: auto, standardise: channel}
    sweep:
      sgd.learning_rate: [0.003, 0.007, 0.017, 0.04]
    replicates: 4
    fresh_data: true
    keep_predictions: false
    baselines: [max_output, nearest_cosine]
    constructions: [plain, c]
    scale: 1.0
    network: {kind: cnn, depth: 3, dropout: 0.0, parametrisation: standard}
    sgd: {loss: squared_error, tolerance: auto, epochs: 300, batch: 50, optimiser: sgd, learning_rate: 0.04, momentum: 0.9,
      clip: 2.0, weight_decay: 0.0, crop: 0, flip: false, shared_batches: true, precision: float64}
ladder:
  mnist:
    members: 5
    block: 256
    width: 256
    network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    data: {name: mnist, train: 1000, test: 1000, classes: auto, standardise: channel}
    replicates: 6
    fresh_data: true
    keep_predictions: false
    constructions: [plain, a, c, unpaired]
    tolerance: 0.002
    descent: {step_size: 2.0, max_steps: 20000}
    sgd: {epochs: 1000, batch: 50, learning_rate: auto, momentum: 0.95, precision: float64}
    recipe: {weight_decay: 0.0005, crop: 2, flip: false}
  cifar10:
    members: 5
    block: 256
    width: 256
    network: {kind: mlp, depth: 2, activation: relu, stride: 2, sigma_w: 1.4142135623730951, sigma_b: 1.0}
    data: {name: cifar10, train: 1000, test: 1000, classes: auto, standardise: channel}
    replicates: 6
    fresh_data: true
    keep_predictions: false
    constructions: [plain, a, c, unpaired]
    tolerance: 0.002
    descent: {step_size: 2.0, max_steps: 20000}
    sgd: {epochs: 1000, batch: 50, learning_rate: auto, momentum: 0.95, precision: float64}
    recipe: {weight_decay: 0.0005, crop: 2, flip: true}
format: 4
