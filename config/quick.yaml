# Every rule at tiny sizes, for tests and a first look. Only what differs from default.yaml.
plot: {dpi: 120}

ood_sets:
  mnist: [fashion_mnist, digits]
  cifar10: [svhn, cifar100]

toy_variance:
  grid: 25
  ensembles:
    depth1: {width: 128, members: 32}
    depth2: {width: 128, members: 32}
  controls: {data: [star, random1], width: 128, members: 32}

toy_theory: {width: 128, members: 256, probes: 7}

toy_trained: {width: 64, members: 4, grid: 25, descent: {tolerance: 1.0e-3}}

toy_gap: {width: 64, members: 4, grid: 61, descent: {tolerance: 1.0e-3}}

# Each job pays for its imports, so the further networks are shared out between the two sets.
width_scaling:
  mnist:
    data: {train: 10, test: 16}
    ensembles:
      mlp: {widths: [64, 128, 256], members: 64}
      depth1: null
      depth3: null
      conv: {network: {activation: erf}, widths: [4, 8], members: 16}
  cifar10:
    data: {train: 10, test: 16}
    ensembles:
      mlp: {widths: [64, 128], members: 32}
      depth1: {widths: [64, 128], members: 16}
      depth3: {widths: [64, 128], members: 16}
      conv: null

ood_width:
  mnist: &ood_width
    data: {train: 20, test: 50}
    replicates: 1
    keep_predictions: true
    ensembles:
      mlp: {widths: [64, 128], members: 8}
      cnn: {widths: [8], members: 4}
  cifar10:
    <<: *ood_width
    replicates: 2
    ensembles:
      mlp: {widths: [64], members: 4}
      cnn: null

ood_size:
  mnist: {data: {train: 60, test: 50}, sizes: [20], width: 64, members: 4, keep_predictions: true}
  cifar10: null
  resnet18: null

survival:
  mnist: &survival
    data: {train: 10, test: 16}
    ensembles:
      softplus: {widths: [64, 256], members: 4}
      relu: {widths: [64, 256], members: 4}
  cifar10:
    <<: *survival
    ensembles:
      softplus: {widths: [64, 256], members: 4}
      relu: null

erasure:
  mnist:
    data: {train: 10, test: 16}
    widths: [64, 256]
    members: 4
  cifar10: null

ood_trained:
  mnist: &ood_trained
    data: {train: 20, test: 50}
    constructions: [plain, a, c, unpaired, prior]
    replicates: 1
    keep_predictions: true
    ensembles:
      mlp: {width: 64, members: 3}
      cnn: {width: 8, members: 3, train: 10}
    descent: {tolerance: 1.0e-3}
  cifar10:
    <<: *ood_trained
    replicates: 2
    ensembles:
      mlp: {width: 64, members: 4}
      cnn: null
  scale:
    data: {train: 20, test: 50}
    replicates: 1
    keep_predictions: true
    ensembles:
      mlp: {width: 64, members: 3}
    descent: {tolerance: 1.0e-3}
    sweep: {scale: [0.3, 1]}
  resnet18: null

# Too short to reach a low loss.
ood_sgd:
  mnist: &ood_sgd
    data: {train: 200, test: 50}
    constructions: [plain, a, c, unpaired, prior]
    keep_predictions: true
    width: 8
    members: 3
    sgd: &short {tolerance: null, epochs: 8, batch: 20, learning_rate: 0.02, clip: null, weight_decay: 5.0e-4, crop: 2}
    sweep: null
  cifar10:
    <<: *ood_sgd
    constructions: [plain, a, c, unpaired]
    sgd: {<<: *short, flip: true}
  rate:
    data: {train: 200, test: 50}
    keep_predictions: true
    width: 8
    members: 3
    sgd: {tolerance: null, epochs: 8, batch: 20}
    sweep: {sgd.learning_rate: [0.01, 0.04]}

ladder:
  mnist:
    data: {train: 20, test: 50}
    width: 64
    members: 3
    replicates: 1
    keep_predictions: true
    sgd: {batch: 10}
    recipe: {crop: 1}
  cifar10: null
