# Figures worth reading, on two cores. docs/configuration.md describes every key.
seed: 0

ood_sets:
  mnist: [fashion_mnist, kmnist, digits, photo_patches]
  cifar10: [svhn, cifar100, isun]

toy_variance:
  data: ring
  grid: 41
  ensembles:
    depth1: {network: {depth: 1}, width: 512, members: 512, block: 512}
    depth2: {network: {depth: 2}, width: 256, members: 256, block: 512}
  controls:
    data: [star, random1, random2, random3, random4, random5]
    network: {depth: 1}
    width: 512
    members: 128
    sigma_b: [0.1]

toy_theory: {width: 512, members: 8192, block: 8192}

toy_trained: {data: ring, grid: 49, network: {depth: 2}, width: 256, members: 48, block: 48}

toy_gap: {network: {depth: 2, activation: erf}, width: 128, members: 32}

width_scaling:
  mnist: &width_scaling
    data: {name: mnist, train: 20, test: 64}
    ensembles:
      mlp: {network: {depth: 2, activation: softplus}, widths: [128, 256, 512, 1024], members: 512, block: 1024}
      depth1: {network: {depth: 1, activation: softplus}, widths: [128, 256, 512], members: 384, block: 1024}
      depth3: {network: {depth: 3, activation: softplus}, widths: [256, 512, 1024], members: 128, train: 10}
      conv: {network: {kind: cnn, activation: softplus, stride: 3}, widths: [32, 64, 128], members: 96, train: 10}
  cifar10:
    <<: *width_scaling
    data: {name: cifar10, train: 20, test: 64}

ood_width:
  mnist: &ood_width
    data: {name: mnist, train: 100, test: 1000, classes: all}
    replicates: 4
    fresh_data: true
    keep_predictions: false
    ensembles:
      mlp: {network: {kind: mlp}, widths: [128, 256, 512], members: 5}
      cnn: {network: {kind: cnn}, widths: [8, 16, 32], members: 5, replicates: 1}
  cifar10:
    <<: *ood_width
    data: {name: cifar10, train: 100, test: 1000, classes: all}

ood_size:
  mnist:
    data: {name: mnist, train: 4000, test: 1000}
    sizes: [100, 600]
    width: 256
    members: 20
  cifar10:
    data: {name: cifar10, train: 4000, test: 1000}
    sizes: [100, 600]
    width: 256
    members: 20
  resnet18:
    data: {name: cifar10, train: 1000, test: 500, features: resnet18}
    sizes: [200]
    width: 256
    members: 20
    sweep: {data.standardise: [channel, sphere]}

survival:
  mnist: &survival
    data: {name: mnist, train: 50, test: 200}
    ensembles:
      softplus: {network: {depth: 1, activation: softplus}, widths: [128, 512, 2048], members: 16}
      relu: {network: {depth: 1, activation: relu}, widths: [128, 512, 2048], members: 16, constructions: [c]}
    descent: {tolerance: 1.0e-6}
  cifar10:
    <<: *survival
    data: {name: cifar10, train: 50, test: 200}

erasure:
  mnist: &erasure
    data: {name: mnist, train: 20, test: 64}
    network: {depth: 1, activation: softplus}
    widths: [128, 256, 512]
    members: 96
  cifar10:
    <<: *erasure
    data: {name: cifar10, train: 20, test: 64}

ood_trained:
  mnist: &ood_trained
    data: {name: mnist, train: 200, test: 1000}
    constructions: [plain, a, c, unpaired]
    replicates: 6
    fresh_data: true
    keep_predictions: false
    ensembles:
      mlp: {network: {kind: mlp}, width: 256, members: 5}
      cnn: {network: {kind: cnn}, width: 32, members: 5, train: 50, replicates: 1}
    descent: {step_size: 2, tolerance: 1.0e-4}
  cifar10:
    <<: *ood_trained
    data: {name: cifar10, train: 200, test: 1000}
    replicates: 4
    sweep: {data.standardise: [channel, image]}
  scale:
    data: {name: mnist, train: 200, test: 1000}
    constructions: [plain, a, unpaired]
    replicates: 4
    fresh_data: true
    keep_predictions: false
    baselines: [max_output, nearest_cosine]
    ensembles:
      mlp: {network: {kind: mlp}, width: 256, members: 5}
    descent: {step_size: 2, tolerance: 1.0e-4}
    sweep: {scale: [0.1, 0.3, 1]}
  resnet18:
    data: {name: cifar10, train: 200, test: 500, features: resnet18, standardise: sphere}
    constructions: [plain, a, c, unpaired]
    replicates: 3
    fresh_data: true
    keep_predictions: false
    ensembles:
      mlp: {network: {kind: mlp}, width: 256, members: 5}
    descent: {step_size: 2, tolerance: 1.0e-4}

ood_sgd:
  mnist: &ood_sgd
    data: {name: mnist, train: 250, test: 1000}
    constructions: [plain, a, c, unpaired]
    keep_predictions: false
    network: {kind: cnn, depth: 3}
    width: 32
    members: 5
    sgd: {tolerance: auto, epochs: 150, batch: 50, learning_rate: 0.015, clip: 2, weight_decay: 0}
    sweep: {sgd.loss: [squared_error, cross_entropy]}
  cifar10:
    <<: *ood_sgd
    data: {name: cifar10, train: 250, test: 1000}
  rate:
    data: {name: mnist, train: 250, test: 1000}
    constructions: [plain, c]
    keep_predictions: false
    baselines: [max_output, nearest_cosine]
    network: {kind: cnn, depth: 3}
    width: 16
    members: 5
    sgd: {loss: squared_error, tolerance: auto, epochs: 1000, batch: 50, learning_rate: 0.04, clip: 2, weight_decay: 0}
    sweep: {sgd.learning_rate: [0.003, 0.007, 0.017, 0.04]}

ladder:
  mnist: &ladder
    data: {name: mnist, train: 200, test: 1000}
    constructions: [plain, a, c, unpaired]
    width: 256
    members: 5
    replicates: 3
    fresh_data: true
    keep_predictions: false
    sgd: {batch: 50, epochs: 400}
    recipe: {crop: 2}
  cifar10:
    <<: *ladder
    data: {name: cifar10, train: 200, test: 1000}
    replicates: 1
    recipe: {crop: 2, flip: true}
