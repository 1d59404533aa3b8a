# The study in studies/smollm2-360m. Its README says how the Ollama model was made.
experiment_name: starter_study
dataset: starter
provider: ollama
model: smol360
label: SmolLM2-360M-Instruct
temperature: 0
max_tokens: 384
experiments:
  0: "{q}"
  1: "{i, q}"
  2: "{i, i, q}"
  3: "{i, pad, q}"
