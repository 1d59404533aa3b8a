# The design of Leviathan, Kalman and Matias (arXiv 2512.14982): does sending the whole prompt twice
# help, and does it still when the model reasons first? On a real benchmark and models, add:
#   --dataset openbookqa --data-path hf://allenai/openbookqa/main/test
#   --provider openrouter --models MODEL,MODEL --max-cost 10
experiment_name: repeat_the_prompt
dataset: starter-choices
provider: mock
sample_size: 500
shuffle_records: true
grid:
  style:
    direct:
      preamble: 'Answer at once, with no reasoning. Reply with "Final answer:" and the letter.'
    stepwise:
      preamble: 'Think step by step. End with a line that has "Final answer:" and the letter.'
parts:
  again: "Let me repeat that:"
  once_more: "Let me repeat that one more time:"
experiments:
  once: "{instruction, q}"
  twice: "{instruction, q, instruction, q}"
  verbose: "{instruction, q, again, instruction, q}"
  thrice: "{instruction, q, again, instruction, q, once_more, instruction, q}"
  padded: "{instruction, q, pad:instruction, pad:q}"
  options_first: "{instruction, options, stem}"
  options_first_twice: "{instruction, options, stem, instruction, options, stem}"
