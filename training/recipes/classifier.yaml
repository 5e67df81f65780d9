# The shipped classifier: the mean of the last two stages. Its few steps refresh the batch statistics.
like: classifier-7
start_from: classifier-7
average_with: classifier-6
steps: 100
learning_rate: 0.00002
seed: 11
