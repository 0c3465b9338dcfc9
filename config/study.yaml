# The default, with more replicates for its CNN and SGD comparisons: about two hours on two cores.
# Only what differs from default.yaml. docs/ood.md says how the numbers were chosen.
require_all: true

ood_width:
  mnist: {ensembles: {cnn: {replicates: 24}}}
  cifar10: {ensembles: {cnn: {replicates: 7}}}

ood_trained:
  mnist: {ensembles: {cnn: {replicates: 30}}}
  cifar10: {ensembles: {cnn: {replicates: 15}}}

ood_sgd:
  mnist: {replicates: 11}
  cifar10: {replicates: 9}
