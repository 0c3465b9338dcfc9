# The default, with many replicates for its CNN and SGD comparisons. docs/performance.md gives its time.
# Only what differs from default.yaml. docs/ood.md says how the numbers were chosen.
require_all: true

ood_width:
  mnist: {ensembles: {cnn: {replicates: 30}}}
  cifar10: {ensembles: {cnn: {replicates: 18}}}

ood_trained:
  mnist: {constructions: [plain, a, c], ensembles: {cnn: {replicates: 42}}}
  cifar10: {constructions: [plain, a, c], ensembles: {cnn: {replicates: 21}}}

ood_sgd:
  mnist: {constructions: [plain, a, c], width: 8, sgd: {epochs: 4}, replicates: 88, keep_predictions: false}
  cifar10: {constructions: [plain, a, c], width: 8, sgd: {epochs: 4}, replicates: 46, keep_predictions: false}
