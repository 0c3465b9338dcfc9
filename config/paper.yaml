# Full size, for a GPU or a cluster: see docs/performance.md. Only what differs from default.yaml.
require_all: true
embedded_mnist: false
svhn_pool: all
compute: {threads: 16, gpu: true, memory_gb: 64}

ood_sets:
  mnist: [fashion_mnist, kmnist, emnist_letters]
  cifar10: [svhn, cifar100, isun, lsun, tiny_imagenet]
  cifar100: [svhn, cifar10, isun, lsun, tiny_imagenet]

toy_variance:
  grid: 97
  ensembles:
    depth1: {width: 1024, members: 4096, block: 1024}
    depth2: {width: 1024, members: 4096, block: 1024}
  controls:
    data: [star, random1, random2, random3, random4, random5, random6, random7, random8, random9, random10]
    width: 1024
    members: 256

toy_theory: {width: 2048, members: 65536, block: 16384, probes: 25}

toy_trained: {width: 1024, members: 256, block: 16, grid: 97}

toy_gap: {width: 512, members: 256, block: 64, grid: 241}

width_scaling:
  mnist: &width_scaling
    data: {train: 100, test: 256}
    ensembles:
      mlp: {widths: [256, 512, 1024, 2048, 4096, 8192], members: 1024, block: 128}
      depth1: {widths: [256, 512, 1024, 2048, 4096, 8192], members: 1024, block: 512}
      depth3: {widths: [256, 512, 1024, 2048, 4096], members: 1024, block: 128, train: null}
      conv: {widths: [64, 128, 256, 512], members: 1024, block: 64, train: 20}
  cifar10: *width_scaling

ood_width:
  mnist: &ood_width
    data: {train: 1000, test: all}
    replicates: 10
    ensembles:
      mlp: {widths: [512, 1024, 2048, 4096, 8192], members: 5, block: 1}
      cnn: {widths: [32, 64, 128, 256], members: 5, block: 1, replicates: 10}
  cifar10:
    <<: *ood_width
    sweep: {data.standardise: [channel, image]}

ood_size:
  mnist: &ood_size
    data: {train: 20000, test: all}
    sizes: [100, 300, 1000, 3000, 10000]
    width: 1024
    members: 50
    replicates: 2
    fresh_data: true
  cifar10: *ood_size
  resnet18: *ood_size

survival:
  mnist: &survival
    data: {train: 100, test: 1000}
    ensembles:
      softplus: {widths: [256, 512, 1024, 2048, 4096, 8192], members: 64, block: 32}
      relu: {widths: [256, 512, 1024, 2048, 4096, 8192], members: 64, block: 32}
  cifar10: *survival

erasure:
  mnist: &erasure
    data: {train: 50, test: 256}
    widths: [256, 512, 1024, 2048, 4096]
    members: 512
    block: 128
    descent: {step_size: 0.5}
  cifar10: *erasure

ood_trained:
  mnist: &ood_trained
    data: {train: 1000, test: all}
    constructions: [plain, a, c, unpaired, prior]
    replicates: 10
    ensembles:
      mlp: {width: 1024, members: 10, block: 5}
      cnn: {width: 128, members: 10, block: 1, train: 1000, replicates: 10}
    descent: {step_size: 1}
  cifar10: *ood_trained
  scale:
    <<: &one_mlp
      data: {train: 1000, test: all}
      replicates: 10
      ensembles:
        mlp: {width: 1024, members: 10, block: 5}
      descent: {step_size: 1}
    sweep: {scale: [0.1, 0.2, 0.3, 0.5, 1]}
  resnet18: *one_mlp

ood_sgd:
  mnist:
    data: {train: all, test: all}
    constructions: [plain, a, c, unpaired, prior]
    replicates: 5
    width: 32
    members: 10
    block: 1
    sgd: {epochs: 100, batch: 128, precision: float32}
  cifar10: &wide_resnet
    data: {name: cifar10, train: all, test: all}
    constructions: [plain, a, c, unpaired, prior]
    network: {kind: wrn, depth: 28}
    width: 10
    members: 5
    block: 1
    sgd:
      {tolerance: auto, epochs: 200, batch: 128, learning_rate: 0.1, clip: 2, weight_decay: 5.0e-4, crop: 4, flip: true, precision: float32}
    sweep: {sgd.loss: [squared_error, cross_entropy]}
  cifar100:
    <<: *wide_resnet
    data: {name: cifar100, train: all, test: all}
  rate:
    data: {train: 5000, test: all}
    replicates: 5
    fresh_data: true
    width: 32
    members: 10
    block: 1

ladder:
  mnist: &ladder
    data: {train: 1000, test: all}
    width: 1024
    members: 10
    block: 1
    replicates: 10
    descent: {step_size: 1}
    sgd: {batch: 100, epochs: 2000}
  cifar10: *ladder
