# Modelled on SessionIntentBench (arXiv 2507.20185). The wording, the options and the sample items are ours.
slug: session-intent
title: How a shopper's intention shifts during a session
purpose: >-
  Four tasks about sequences of viewed products, with four graded options scored as two classes.
  Modelled on SessionIntentBench.

instructions: |
  You will see the products that one shopper looked at, **in order**, each with what they seemed to want at that point.

  Put yourself in their place. Use the pictures as well as the text, and leave your own taste out of it.
  Choose a "probably" answer when the evidence leans one way but does not settle it.

tasks:
  intent-purchase:
    instructions: Take the stated intention as true, and judge how well the next product meets it.
    show:
      - &viewed {type: products, field: viewed, label: Viewed so far, sequence: true}
      - &intention {type: text, field: intention, label: The shopper's intention}
      - &next {type: products, field: next, label: The next product}
    questions:
      - id: label
        type: scale
        prompt: With this intention, would they buy the next product?
        # Votes keep all four options. Majority, figures and gold use the two classes.
        options: &graded
          - {id: surely, label: "Yes, surely", counts_as: yes}
          - {id: probably, label: Probably, counts_as: yes}
          - {id: probably-not, label: Probably not, counts_as: no}
          - {id: surely-not, label: "No, surely not", counts_as: no}

  attribute-purchase:
    instructions: Take it as true that the shopper cares most about this attribute, and look for it in the next product.
    show:
      - *viewed
      - {type: text, field: attribute, label: What the shopper values}
      - *next
    questions:
      - {id: label, type: scale, prompt: "Valuing this, would they buy the next product?", options: *graded}

  comparison:
    instructions: A comparison justifies an intention if it is true of the products and explains the move between them.
    show:
      - *viewed
      - {type: text, field: comparison, label: A comparison of the last two}
      - *intention
    questions:
      - {id: label, type: scale, prompt: "Does the comparison justify the intention?", options: *graded}

  evolution:
    instructions: Decide whether the shopper is closing in on a choice, still weighing features, or ready to move on.
    show:
      - *viewed
      - *intention
    questions:
      - id: label
        type: choice
        prompt: What should the shop show next?
        options:
          - {id: similar, label: A similar product, help: They know what they want.}
          - {id: other-features, label: "The same category, with other features", help: Nothing has fitted yet.}
          - {id: other-category, label: Another category, help: Their need has been met or has changed.}

crowd:
  votes: 5
  # A test that workers pass before they start, on items that you import with the kind `qualification`:
  # qualification: {pass_mark: 0.8}
  # Items with a known answer, mixed in with the real ones (the kind `checks`):
  # checks: {rate: 0.1, min_seen: 5, min_accuracy: 0.7}

# All the items of one session stay in one split, in every task.
splits:
  sizes: {test: 0.5, train: rest}
  group_by: session

# What people agree to before their first item:
# consent: |
#   Your answers will be published under a pseudonym, as part of a research data set. You may stop at any time.

# For a paid crowd: where workers come from, the code that they take back, and what they earn.
# platform: {name: Prolific, id_param: PROLIFIC_PID, completed: {code: YOURCODE}}
# pay: {currency: USD, per_vote: 0.10, min_hourly: 12}
