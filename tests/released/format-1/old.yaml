run: old
preset: quick
plot: {dpi: 30}
datasets:
  trees: {train: train.csv, test: test.csv, target: kind}
  far: {test: far.csv}
toy_variance:
  grid: 5
  ensembles: {depth1: {width: 32, members: 4}, depth2: null}
toy_theory: null
toy_trained: null
width_scaling: null
survival: null
ood_width:
  mnist: null
  cifar10: null
  trees:
    data: &data {name: trees, train: all, test: all}
    ood: [far]
    ensembles: {mlp: {widths: [32], members: 4}}
ood_trained:
  mnist: null
  cifar10: null
  trees:
    data: *data
    ood: [far]
    ensembles: {mlp: {network: {depth: 1}, width: 32, members: 3}}
    descent: {tolerance: 1.0e-2}
ood_sgd:
  mnist: null
  cifar10: null
  trees: {data: *data, ood: [far], network: {kind: mlp, depth: 1}, width: 8, members: 3, sgd: {epochs: 3, batch: 6}}
