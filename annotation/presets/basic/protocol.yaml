# The smallest useful study: two texts, one question, five blind votes for each item.
slug: basic
title: Do these listings describe the same product?
purpose: One question about a pair of texts, with five blind votes and an expert check.

instructions: |
  You will see two listings from different shops. Decide whether a buyer would receive **the same product** from both.

  - Answer **Yes** if only the wording, the word order or the units differ.
  - Answer **No** if the model, size, colour or number of pieces differs.
  - A detail that only one listing mentions is not a difference.

  | Listing A | Listing B | Answer |
  |---|---|---|
  | Steel bottle, 1 litre | 1000 ml bottle, stainless steel | Yes |
  | Steel bottle, 1 litre | Steel bottle, 1 litre, set of 2 | No |

  If you cannot read a listing, skip it rather than guess.

show:
  - {type: text, field: name_a, label: Listing A}
  - {type: text, field: name_b, label: Listing B}

questions:
  - id: label
    type: choice
    prompt: Is it the same product?
    options:
      - {id: yes, label: Yes}
      - {id: no, label: No}

crowd:
  votes: 5
  # A test that workers pass before they start, on items that you import with the kind `qualification`:
  # qualification: {pass_mark: 0.8}
  # Items with a known answer, mixed in with the real ones (the kind `checks`):
  # checks: {rate: 0.1, min_seen: 5, min_accuracy: 0.7}

# An expert labels a random sample blind, which measures how often the crowd's majority is right.
expert: {votes: 1, sample: 4}

# What people agree to before their first item:
# consent: |
#   Your answers will be published under a pseudonym, as part of a research data set. You may stop at any time.

# For a paid crowd: where workers come from, the code that they take back, and what they earn.
# platform: {name: Prolific, id_param: PROLIFIC_PID, completed: {code: YOURCODE}}
# pay: {currency: USD, per_vote: 0.10, min_hourly: 12}
