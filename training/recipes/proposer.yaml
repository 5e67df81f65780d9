# The shipped proposer.
like: proposer-1
start_from: proposer-1
negatives: [negatives-1]
faces_per_class: 160
repeats: 2
steps: 14000
seed: 2
