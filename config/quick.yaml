# Every rule at tiny sizes, for tests and a first look. Only what differs from default.yaml.
plot: {dpi: 120}

ood_sets:
  mnist: [fashion_mnist, digits]
  cifar10: [svhn, cifar100]

toy_variance:
  grid: 21
  ensembles:
    depth1: {width: 128, members: 32}
    depth2: {width: 128, members: 32}

toy_theory: {width: 128, members: 256, probes: 7}

toy_trained: {width: 64, members: 4, grid: 21, descent: {tolerance: 1.0e-3}}

width_scaling:
  mnist: &width_scaling
    data: {train: 10, test: 16}
    widths: [64, 128, 256]
    members: 64
  cifar10: *width_scaling

ood_width:
  mnist: &ood_width
    data: {train: 20, test: 50}
    ensembles:
      mlp: {widths: [64, 128], members: 8}
      cnn: {widths: [8], members: 4}
  cifar10: *ood_width

survival:
  mnist: &survival
    data: {train: 10, test: 16}
    ensembles:
      softplus: {widths: [64, 256], members: 4}
      relu: {widths: [64, 256], members: 4}
  cifar10: *survival

ood_trained:
  mnist: &ood_trained
    data: {train: 20, test: 50}
    ensembles:
      mlp: {width: 64, members: 3}
      cnn: {width: 8, members: 3, train: 10}
    descent: {tolerance: 1.0e-3}
  cifar10: *ood_trained

ood_sgd:
  mnist: &ood_sgd
    data: {train: 200, test: 50}
    width: 8
    members: 3
    sgd: {epochs: 4, batch: 20}
  cifar10: *ood_sgd
