# `ood_size` at N = 20,000 alone: predvar run --configfile benchmarks/ood_size.yaml
run: benchmark
experiments: [ood_size_mnist]
embedded_mnist: false
ood_sets: {mnist: [fashion_mnist, kmnist, emnist_letters]}
ood_size: {mnist: {data: {train: 20000}, sizes: [], baselines: [norm]}}
compute: {threads: 2}
