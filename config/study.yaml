# The OOD experiments at sizes that a referee would accept. Only what differs from default.yaml.
# Each size was fixed before its outcomes were seen. The SGD settings come from benchmarks/learning_rates.py, which sees
# only the training loss. The preset asks for exactly what reference-study holds, so that `make figures` trains nothing.
require_all: true
embedded_mnist: false

ood_sets:
  mnist: [fashion_mnist, kmnist, emnist_letters]

width_scaling:
  mnist: &width_scaling
    ensembles:
      mlp: {widths: [128, 256, 512, 1024, 2048]}
      depth1: {widths: [128, 256, 512, 1024, 2048]}
      depth3: {widths: [128, 256, 512, 1024, 2048]}
      conv: {widths: [32, 64, 128, 256, 512]}
  cifar10: *width_scaling

ood_width:
  mnist: &ood_width
    data: {train: 1000}
    replicates: 4
    ensembles:
      mlp: {widths: [256, 512, 1024, 2048]}
      cnn: {widths: [16, 32, 64], train: 250, replicates: 4}
  cifar10: *ood_width

ood_size:
  mnist: &ood_size {data: {train: 20000}, sizes: [100, 300, 1000, 3000, 10000]}
  cifar10: *ood_size
  resnet18:
    data: {train: 20000, test: 1000}
    sizes: [100, 300, 1000, 3000, 10000]

ood_trained:
  mnist: &ood_trained
    data: {train: 1000}
    constructions: [plain, a, c]
    baselines: [gp, limit, norm, nearest, nearest_cosine, roughness]
    replicates: 6
    ensembles:
      mlp: {width: 512}
      cnn: {width: 64, train: 250, replicates: 4, block: 1}
  cifar10: *ood_trained
  scale:
    data: {train: 1000}
  resnet18:
    data: {train: 1000, test: 1000}
    replicates: 6
    ensembles:
      mlp: {width: 512}

ood_sgd:
  mnist: &ood_sgd
    data: {train: 5000}
    replicates: 4
    fresh_data: true
    block: 1
    sgd: {epochs: 60, learning_rate: 0.04}
  cifar10: *ood_sgd
  rate:
    data: {train: 1000}
    replicates: 4
    fresh_data: true
    width: 32
    sgd: {epochs: 300}

ladder:
  mnist: &ladder
    data: {train: 1000}
    replicates: 6
    sgd: {epochs: 1000}
  cifar10: *ladder
