# Protocols that the last release accepts. The first has only what is required, and the others have every key and kind.
slug: least
title: The least
show: [{type: text, field: text}]
questions: [{id: label, type: choice, options: [a, b]}]
---
slug: one-task
title: {en: One task, zh: 一个任务}
consent: Do you agree?
crowd:
  checks: {min_accuracy: 0.7, min_seen: 5, rate: 0.1}
  early_stop: true
  lease_seconds: 900
  qualification: {pass_mark: 0.8}
  votes: 5
demographics: Not recorded.
ethics: Not reviewed.
expert: {sample: 10, votes: 3, where: {shop: a}}
instructions: Read it.
licence: CC-BY-4.0
limitations: None are known.
limits: {budget: 100, per_worker: 50, pilot: 10, submissions_per_day: 5}
pay: {base: 1.5, currency: GBP, fee: 0.33, justification: It is fair., min_hourly: 9, per_vote: 0.05}
platform:
  completed: {code: A, url: "https://example.org/a"}
  declined: {code: B}
  failed: {code: C}
  id_param: PID
  name: platform
  no_work: {url: "https://example.org/d"}
  stopped: {code: E}
purpose: To hold every key.
questions:
  - id: choice
    type: choice
    help: Help
    options: [{id: a, counts_as: x, group: G, help: Help, label: A}, {id: b, counts_as: y}]
    prompt: Which?
    required: true
  - {id: own_choice, type: choice, options_field: candidates}
  - {id: scale, type: scale, help: Help, options: [1, 2, 3], prompt: "How much?", required: false}
  - {id: set, type: multi_choice, exclusive: [none], help: Help, options: [a, b, none], primary: true, prompt: "Why?"}
  - {id: own_set, type: multi_choice, options_field: candidates, required: false}
  - {id: grid, type: grid, help: Help, options: [a, b], prompt: "Each?", required: false, rows: [{id: r, label: R}, s]}
  - {id: open, type: text, help: Help, prompt: "What?", required: false}
review: {of: crowd, sample: all, votes: 1, where: {shop: b}}
seed: 1
show:
  - {type: dialogue, field: dialogue}
  - {type: images, field: images}
  - {type: markdown, field: markdown}
  - {type: products, field: products, sequence: true}
  - {type: steps, field: steps}
  - {type: text, field: text, label: Text}
  - {type: timeline, field: timeline}
slices: [shop]
splits:
  allow_model: {train: model}
  expert_only: [test]
  group_by: product
  sizes: {test: 5, dev: 0.1, train: rest}
  stratify_by: shop
---
slug: several-tasks
title: Several tasks
splits: {field: part}
tasks:
  first:
    crowd: {votes: 0}
    expert: {sample: all}
    instructions: Read it.
    questions: [{id: label, type: choice, options: [a, b]}]
    review: {of: model}
    show: [{type: text, field: text}]
    tags: {level: easy}
---
slug: comparisons
title: Preferences, spans and follow-ups
creator: A lab
show: [{type: text, field: text}, {type: text, field: one}, {type: text, field: other}]
questions:
  - {id: better, type: preference, candidates: [one, other], systems: [one_by, other_by], tie: true, shuffle: true}
  - {id: marks, type: spans, field: text, options: [a, b]}
  - {id: why, type: text, show_if: {better: [tie]}, use: comment}
  - {id: topic, type: choice, options: [a, b], use: metadata}
  - {id: claims, type: grid, rows_field: claims, options: [a, b], use: answer}
crowd: {qualification: {tries: 2}}
platform: {name: prolific, id_param: PID, completed: {code: DONE1}}
pay: {per_vote: "0.05", screen_out: "0.25"}
limits: {per_worker: 10, batches: 2}
