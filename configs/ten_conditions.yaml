# The usual design: what is repeated, and in which order.
# On DeepMath with a real model, add:
#   --dataset trs-deepmath --eval-offset 2000 --provider openrouter --model NAME --max-cost 20
experiment_name: ten_conditions
dataset: starter
provider: mock
model: mock
sample_size: 1000
shuffle_records: true
seed: 42
temperature: 0.7
max_tokens: 4096
experiments:
  1: "{i, q}"
  2: "{q, i}"
  3: "{i, q, sep, i, q}"
  4: "{q, i, sep, q, i}"
  5: "{q}"
  6: "{q, sep, q}"
  7: "{q, i, sep, q}"
  8: "{q, sep, q, i}"
  9: "{i, q, sep, i}"
  10: "{i, sep, i, q}"
