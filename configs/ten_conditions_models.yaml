# The ten recipes of ten_conditions, over several models and under one cap. Put in your models, and
# see the calls and the cost first:
#   irwh --config ten_conditions_models --dry-run
experiment_name: ten_conditions_models
dataset: starter
provider: openrouter
models:
  - deepseek/deepseek-v4-flash
  - openai/gpt-4o-mini
  - meta-llama/llama-3.1-8b-instruct
max_cost: 5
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
