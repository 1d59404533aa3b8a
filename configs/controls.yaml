# Is it the repetition that helps, or would any text of that length, or any insight, do?
# Run it on a real model: irwh --config controls --provider ollama --model llama3.1
experiment_name: controls
dataset: starter
provider: mock
model: mock
shuffle_records: true
experiments:
  0: "{q}"
  1: "{i, q}"
  2: "{i, i, q}"
  3: "{i, pad, q}"
  4: "{i, other, q}"
