run: old
preset: quick
plot: {dpi: 30}
datasets:
  trees: {train: train.csv, test: test.csv, target: kind}
  far: {test: far.csv}
toy_variance:
  grid: 5
  ensembles: {depth1: {width: 32, members: 3}, depth2: null}
  controls: null
toy_theory: {width: 32, members: 4, probes: 2}
toy_trained: {data: ring, grid: 5, network: {depth: 1}, width: 32, members: 2, descent: {tolerance: 1.0e-2}}
toy_gap: {grid: 5, network: {depth: 1}, width: 32, members: 2, descent: {tolerance: 1.0e-2}}
width_scaling:
  mnist: null
  cifar10: null
  trees:
    data: &data {name: trees, train: 6, test: all}
    network: {depth: 1, activation: softplus}
    widths: [16, 32]
    members: 3
    ensembles: {deep: {network: {depth: 2, activation: erf}, widths: [16, 32], members: 3, train: 3}}
ood_width:
  mnist: null
  cifar10: null
  trees:
    data: *data
    ood: [far]
    ensembles: {mlp: {network: {depth: 1}, widths: [32], members: 3}}
survival:
  mnist: null
  cifar10: null
  trees:
    data: *data
    ensembles: {softplus: {network: {depth: 1, activation: softplus}, widths: [16, 32], members: 3, constructions: [c]}}
    descent: {tolerance: 1.0e-2}
erasure:
  mnist: null
  trees: {data: *data, network: {depth: 1}, widths: [16, 32], members: 3, descent: {tolerance: 1.0e-2}}
ood_trained:
  mnist: null
  cifar10: null
  trees:
    data: {name: trees, train: 3, test: all}
    ood: [far]
    replicates: 2
    ensembles: {mlp: {network: {depth: 1}, width: 16, members: 3}}
    descent: {tolerance: 1.0e-2, max_steps: 12}
ood_sgd:
  mnist: null
  cifar10: null
  trees:
    data: *data
    ood: [far]
    network: {kind: mlp, depth: 1}
    width: 8
    members: 3
    constructions: [plain, c]
    sgd: {batch: 6}
    sweep: {sgd.epochs: [2, 4]}
