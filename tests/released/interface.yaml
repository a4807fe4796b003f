# What the last release offers. See test_interface.py.
command goldsmith:
- --help
- --version
- -h
command goldsmith agreement:
- --answer-columns VALUE
- --columns VALUE
- --duplicates VALUE
- --duplicates=first
- --duplicates=last
- --duplicates=refuse
- --encoding VALUE
- --header
- --help
- --json
- --layout VALUE
- --layout=counts
- --layout=files
- --layout=lists
- --layout=long
- --layout=survey
- --layout=wide
- --missing VALUE
- --no-header
- --ordinal VALUE
- --separator VALUE
- --sheet VALUE
- --task VALUE
- --truth VALUE
- --truth-columns VALUE
- -h
- argument 1
- needs argument 1
command goldsmith backup:
- --help
- -h
- argument 1
- needs argument 1
command goldsmith beat:
- --help
- -h
command goldsmith carry:
- --help
- --release VALUE
- --split VALUE
- --split defaults to test
- -h
- argument 1
- needs argument 1
command goldsmith create:
- --help
- -h
- argument 1
- needs argument 1
command goldsmith demo:
- --help
- --port VALUE
- --port defaults to 8000
- -h
command goldsmith diagnose:
- --help
- --json
- --unresolved VALUE
- --unresolved=keep
- --unresolved=omit
- -h
- argument 1
- needs argument 1
command goldsmith evaluate:
- --endpoint VALUE
- --help
- --judge VALUE
- --judge-endpoint VALUE
- --judge-key-variable VALUE
- --key-variable VALUE
- --language VALUE
- --language defaults to en
- --language=en
- --language=zh
- --limit VALUE
- --max-tokens VALUE
- --max-tokens defaults to 1024
- --model VALUE
- --model repeats
- --no-images
- --parallel VALUE
- --parallel defaults to 4
- --reasoning
- --release VALUE
- --retries VALUE
- --retries defaults to 2
- --rubric VALUE
- --seed VALUE
- --seed defaults to 0
- --shots VALUE
- --shots defaults to 0
- --split VALUE
- --split defaults to test
- --task VALUE
- --temperature VALUE
- --temperature defaults to 0.0
- --timeout VALUE
- --timeout defaults to 600.0
- --top-grade VALUE
- --top-grade defaults to 4
- -h
- argument 1
- needs --endpoint
- needs --model
- needs argument 1
command goldsmith export:
- --columns VALUE
- --format VALUE
- --format defaults to jsonl
- --format=chat
- --format=csv
- --format=huggingface
- --format=inspect
- --format=jsonl
- --format=lm-eval
- --help
- --labels VALUE
- --out VALUE
- --release VALUE
- --withhold VALUE
- --withhold repeats
- -h
- argument 1
- needs --out
- needs argument 1
command goldsmith import:
- --answer-columns VALUE
- --as-is
- --columns VALUE
- --dry-run
- --duplicates VALUE
- --duplicates defaults to refuse
- --duplicates=add
- --duplicates=first
- --duplicates=last
- --duplicates=refuse
- --encoding VALUE
- --header
- --help
- --kind VALUE
- --kind defaults to items
- --kind=checks
- --kind=expert
- --kind=items
- --kind=model
- --kind=qualification
- --kind=votes
- --layout VALUE
- --layout=counts
- --layout=files
- --layout=lists
- --layout=long
- --layout=survey
- --layout=wide
- --missing VALUE
- --no-header
- --sample VALUE
- --separator VALUE
- --sheet VALUE
- --source VALUE
- --stratify-by VALUE
- --task VALUE
- --truth-columns VALUE
- -h
- argument 1
- argument 2
- needs argument 1
- needs argument 2
command goldsmith init:
- --help
- -h
- argument 1
- argument 2
- needs argument 1
- needs argument 2
command goldsmith invite:
- --count VALUE
- --days VALUE
- --help
- --label VALUE
- --list
- --revoke VALUE
- --role VALUE
- --role=expert
- --role=manager
- --role=researcher
- --role=submitter
- --role=worker
- --task VALUE
- --task repeats
- --uses VALUE
- -h
- argument 1
- needs argument 1
command goldsmith judge:
- --endpoint VALUE
- --help
- --key-variable VALUE
- --language VALUE
- --language defaults to en
- --language=en
- --language=zh
- --limit VALUE
- --max-tokens VALUE
- --max-tokens defaults to 1024
- --model VALUE
- --parallel VALUE
- --parallel defaults to 4
- --question VALUE
- --release VALUE
- --retries VALUE
- --retries defaults to 2
- --rubric VALUE
- --sample VALUE
- --sample defaults to 50
- --seed VALUE
- --seed defaults to 0
- --split VALUE
- --split defaults to test
- --task VALUE
- --temperature VALUE
- --temperature defaults to 0.0
- --timeout VALUE
- --timeout defaults to 600.0
- --top-grade VALUE
- --top-grade defaults to 4
- -h
- argument 1
- argument 2
- needs --endpoint
- needs --model
- needs --rubric
- needs argument 1
- needs argument 2
command goldsmith label:
- --endpoint VALUE
- --help
- --key-variable VALUE
- --language VALUE
- --language defaults to en
- --language=en
- --language=zh
- --limit VALUE
- --max-tokens VALUE
- --max-tokens defaults to 1024
- --model VALUE
- --name VALUE
- --no-rationale
- --parallel VALUE
- --parallel defaults to 4
- --persona VALUE
- --rationale
- --replace
- --retries VALUE
- --retries defaults to 2
- --seed VALUE
- --seed defaults to 0
- --task VALUE
- --temperature VALUE
- --temperature defaults to 0.0
- --timeout VALUE
- --timeout defaults to 600.0
- -h
- argument 1
- needs --endpoint
- needs --model
- needs argument 1
command goldsmith panel:
- --help
- -h
- argument 1
- argument 2
- argument 3
- argument 3 repeats
- needs argument 1
- needs argument 2
- needs argument 3
command goldsmith release:
- --help
- --unresolved VALUE
- --unresolved defaults to refuse
- --unresolved=keep
- --unresolved=omit
- --unresolved=refuse
- -h
- argument 1
- needs argument 1
command goldsmith restore:
- --help
- -h
- argument 1
- needs argument 1
command goldsmith score:
- --columns VALUE
- --encoding VALUE
- --export VALUE
- --header
- --help
- --json
- --judge VALUE
- --model VALUE
- --no-header
- --release VALUE
- --separator VALUE
- --sheet VALUE
- --split VALUE
- --split defaults to test
- --task VALUE
- -h
- argument 1
- argument 2
- needs --model
- needs argument 1
- needs argument 2
command goldsmith serve:
- --help
- --host VALUE
- --host defaults to 127.0.0.1
- --port VALUE
- --port defaults to 8000
- --web-only
- --workers VALUE
- -h
command goldsmith token:
- --days VALUE
- --help
- --label VALUE
- --list
- --project VALUE
- --revoke VALUE
- -h
- argument 1
- needs argument 1
command goldsmith train:
- --batch-size VALUE
- --batch-size defaults to 16
- --epochs VALUE
- --epochs defaults to 3
- --fields VALUE
- --help
- --learning-rate VALUE
- --lora
- --max-length VALUE
- --max-length defaults to 512
- --model VALUE
- --out VALUE
- --release VALUE
- --seeds VALUE
- --seeds defaults to 1
- --split VALUE
- --split defaults to test
- --task VALUE
- --verifier
- -h
- argument 1
- needs --model
- needs argument 1
command goldsmith user:
- --help
- -h
command goldsmith user add:
- --admin
- --help
- -h
- argument 1
- needs argument 1
command goldsmith user list:
- --help
- -h
command goldsmith user lock:
- --help
- -h
- argument 1
- needs argument 1
command goldsmith verify:
- --help
- -h
- argument 1
- needs argument 1
command goldsmith worker:
- --help
- -h
python agreement.AlternativeAnnotatorTest:
- .advantage_probability
- .p_values
- .passed
- .winning_rate
- argument 1 is winning_rate
- argument 2 is advantage_probability
- argument 3 is p_values
- keyword advantage_probability
- keyword p_values
- keyword winning_rate
- needs advantage_probability
- needs p_values
- needs winning_rate
python agreement.Audit:
- .crowd_undecided
- .error_rate
- .errors
- .expert_undecided
- .items_needed
- argument 1 is error_rate
- argument 2 is errors
- argument 3 is crowd_undecided
- argument 4 is expert_undecided
- keyword crowd_undecided
- keyword error_rate
- keyword errors
- keyword expert_undecided
- needs crowd_undecided
- needs error_rate
- needs errors
- needs expert_undecided
python agreement.Audit.items_needed:
- argument 1 is margin
- keyword margin
- needs margin
python agreement.BradleyTerry:
- .ranks
- .strengths
- .win_rates
- argument 1 is strengths
- argument 2 is win_rates
- argument 3 is ranks
- keyword ranks
- keyword strengths
- keyword win_rates
- needs ranks
- needs strengths
- needs win_rates
python agreement.DawidSkene:
- .confidence
- .confusion
- .labels
- argument 1 is labels
- argument 2 is confidence
- argument 3 is confusion
- keyword confidence
- keyword confusion
- keyword labels
- needs confidence
- needs confusion
- needs labels
python agreement.Estimate:
- .high
- .low
- .n
- .reason
- .value
- argument 1 is value
- argument 2 is low
- argument 3 is high
- argument 4 is n
- argument 5 is reason
- keyword high
- keyword low
- keyword n
- keyword reason
- keyword value
- needs high
- needs low
- needs n
- needs value
- reason defaults to None
python agreement.Scoreboard:
- .comparisons
- .ranks
- .scores
- .smallest_detectable
- argument 1 is scores
- argument 2 is ranks
- argument 3 is comparisons
- argument 4 is smallest_detectable
- keyword comparisons
- keyword ranks
- keyword scores
- keyword smallest_detectable
- needs comparisons
- needs ranks
- needs scores
- needs smallest_detectable
python agreement.alternative_annotator_test:
- argument 1 is votes
- argument 2 is model
- keyword epsilon
- keyword model
- keyword variant
- keyword votes
- needs epsilon
- needs model
- needs votes
- variant defaults to 'nominal'
python agreement.audit:
- argument 1 is votes
- argument 2 is sample
- groups defaults to None
- keyword groups
- keyword sample
- keyword votes
- needs sample
- needs votes
python agreement.bradley_terry:
- argument 1 is votes
- argument 2 is systems
- groups defaults to None
- keyword groups
- keyword systems
- keyword votes
- needs systems
- needs votes
python agreement.cohen_kappa:
- argument 1 is votes
- argument 2 is first
- argument 3 is second
- keyword first
- keyword labels
- keyword second
- keyword variant
- keyword votes
- labels defaults to None
- needs first
- needs second
- needs votes
- variant defaults to 'nominal'
python agreement.dawid_skene:
- argument 1 is votes
- keyword votes
- needs votes
python agreement.fleiss_kappa:
- argument 1 is votes
- keyword label
- keyword votes
- label defaults to None
- needs votes
python agreement.gwet_ac1:
- argument 1 is votes
- keyword labels
- keyword votes
- labels defaults to None
- needs votes
python agreement.krippendorff_alpha:
- argument 1 is votes
- keyword labels
- keyword variant
- keyword votes
- labels defaults to None
- needs votes
- variant defaults to 'nominal'
python agreement.raw_agreement:
- argument 1 is votes
- keyword votes
- needs votes
python agreement.score_models:
- argument 1 is predictions
- argument 2 is truth
- groups defaults to None
- keyword groups
- keyword measure
- keyword predictions
- keyword truth
- measure defaults to 'accuracy'
- needs predictions
- needs truth
python agreement.span_alpha:
- argument 1 is votes
- argument 2 is lengths
- keyword label
- keyword lengths
- keyword votes
- label defaults to None
- needs lengths
- needs votes
python agreement.span_f1:
- argument 1 is votes
- argument 2 is truth
- keyword label
- keyword truth
- keyword variant
- keyword votes
- label defaults to None
- needs votes
- truth defaults to None
- variant defaults to 'exact'
python agreement.span_kappa:
- argument 1 is votes
- argument 2 is lengths
- keyword label
- keyword lengths
- keyword votes
- label defaults to None
- needs lengths
- needs votes
python agreement.worker_scores:
- argument 1 is votes
- keyword min_overlap
- keyword truth
- keyword votes
- min_overlap defaults to 10
- needs votes
- truth defaults to None
rest GET /api/v1/jobs/*/: []
rest GET /api/v1/jobs/*/ gives 200:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest GET /api/v1/leases/*/images/*/: []
rest GET /api/v1/leases/*/images/*/ gives 200:
- image/*
rest GET /api/v1/me/: []
rest GET /api/v1/me/ gives 200:
- admin
- application/json
- memberships
- name
rest GET /api/v1/me/tokens/:
- ?cursor
- ?limit
rest GET /api/v1/me/tokens/ gives 200:
- application/json
- next
- results
- results.created_at
- results.expires_at
- results.id
- results.label
- results.project
rest GET /api/v1/projects/:
- ?cursor
- ?limit
rest GET /api/v1/projects/ gives 200:
- application/json
- next
- results
- results.progress
- results.protocol
- results.protocol_version
- results.slug
- results.state
rest GET /api/v1/projects/*/: []
rest GET /api/v1/projects/*/ gives 200:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest GET /api/v1/projects/*/agreement/: []
rest GET /api/v1/projects/*/agreement/ gives 200:
- application/json
- computed_at
- figures
- notes
- pairs
- questions
- stale
- workers
rest GET /api/v1/projects/*/consent/: []
rest GET /api/v1/projects/*/consent/ gives 200:
- application/json
- needed
- text
- version
rest GET /api/v1/projects/*/ending/: []
rest GET /api/v1/projects/*/ending/ gives 200:
- application/json
- code
- ending
- url
rest GET /api/v1/projects/*/endpoints/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/endpoints/ gives 200:
- application/json
- next
- results
- results.key_variable
- results.name
- results.url
rest GET /api/v1/projects/*/estimate/:
- ?seconds
rest GET /api/v1/projects/*/estimate/ gives 200:
- application/json
- committed
- currency
- least
- least.checks
- least.cost
- least.qualification
- least.votes
- least.workers
- most
- most.checks
- most.cost
- most.qualification
- most.votes
- most.workers
- problems
- problems.detail
- problems.kind
rest GET /api/v1/projects/*/events/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/events/ gives 200:
- application/json
- next
- results
- results.at
- results.by
- results.details
- results.kind
rest GET /api/v1/projects/*/flags/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/flags/ gives 200:
- application/json
- next
- results
- results.cleared
- results.item
- results.member
- results.note
- results.replies
- results.task
rest GET /api/v1/projects/*/images/*: []
rest GET /api/v1/projects/*/images/* gives 200:
- image/*
rest GET /api/v1/projects/*/invites/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/invites/ gives 200:
- application/json
- next
- results
- results.batch
- results.expires_at
- results.id
- results.label
- results.role
- results.state
- results.tasks
- results.used
- results.uses
rest GET /api/v1/projects/*/item/:
- ?id
- ?task
- needs ?id
rest GET /api/v1/projects/*/item/ gives 200:
- application/json
- conflict
- content
- gold
- id
- models
- rulings
- sampled
- sources
- split
- status
- task
- votes
rest GET /api/v1/projects/*/items/:
- ?cursor
- ?limit
- ?status
- ?task
rest GET /api/v1/projects/*/items/ gives 200:
- application/json
- next
- results
- results.conflict
- results.content
- results.id
- results.sampled
- results.split
- results.status
- results.task
rest GET /api/v1/projects/*/judgings/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/judgings/ gives 200:
- application/json
- next
- results
- results.agreement
- results.completion_tokens
- results.id
- results.in_use
- results.instructions
- results.job
- results.job.error
- results.job.errors
- results.job.id
- results.job.kind
- results.job.progress
- results.job.result
- results.job.state
- results.job.url
- results.prompt_tokens
- results.question
- results.rubric
- results.settings
- results.submission
- results.task
- results.top_grade
rest GET /api/v1/projects/*/judgings/*/grades/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/judgings/*/grades/ gives 200:
- application/json
- next
- results
- results.details
- results.expert_grade
- results.grade
- results.item
- results.problem
rest GET /api/v1/projects/*/members/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/members/ gives 200:
- application/json
- next
- results
- results.id
- results.imported
- results.member
- results.name
- results.qualified
- results.removed
- results.role
- results.simulated
- results.status
- results.tasks
- results.votes
rest GET /api/v1/projects/*/members/*/conduct/: []
rest GET /api/v1/projects/*/members/*/conduct/ gives 200:
- application/json
- checks
- checks.answered
- checks.right
- consents
- consents.at
- consents.version
- figures
- flags
- pay
- pay.base
- pay.checks
- pay.due
- pay.ending
- pay.exported
- pay.hourly
- pay.left_out
- pay.member
- pay.name
- pay.outstanding
- pay.piecework
- pay.platform_id
- pay.qualification
- pay.screen_out
- pay.seconds
- pay.simulated
- pay.skips
- pay.votes
- qualification
- qualification.answered
- qualification.right
- stale
- voided
- votes
rest GET /api/v1/projects/*/model-runs/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/model-runs/ gives 200:
- application/json
- next
- results
- results.completion_tokens
- results.created_at
- results.failed
- results.id
- results.instructions
- results.job
- results.job.error
- results.job.errors
- results.job.id
- results.job.kind
- results.job.progress
- results.job.result
- results.job.state
- results.job.url
- results.labelled
- results.name
- results.prompt_tokens
- results.protocol_version
- results.settings
- results.stopped
- results.url
rest GET /api/v1/projects/*/model-runs/*/: []
rest GET /api/v1/projects/*/model-runs/*/ gives 200:
- application/json
- completion_tokens
- created_at
- failed
- id
- instructions
- job
- job.error
- job.errors
- job.id
- job.kind
- job.progress
- job.result
- job.state
- job.url
- labelled
- name
- prompt_tokens
- protocol_version
- settings
- stopped
- url
rest GET /api/v1/projects/*/model-runs/*/failures/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/model-runs/*/failures/ gives 200:
- application/json
- next
- results
- results.item
- results.problem
- results.reply
- results.task
rest GET /api/v1/projects/*/model-runs/*/labels/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/model-runs/*/labels/ gives 200:
- application/json
- next
- results
- results.answers
- results.details
- results.item
- results.task
rest GET /api/v1/projects/*/pay/: []
rest GET /api/v1/projects/*/pay/ gives 200:
- application/json
- below_minimum
- currency
- due
- exported
- fee
- left_out
- median_hourly
- min_hourly
- outstanding
- workers
- workers.base
- workers.checks
- workers.due
- workers.ending
- workers.exported
- workers.hourly
- workers.left_out
- workers.member
- workers.name
- workers.outstanding
- workers.piecework
- workers.platform_id
- workers.qualification
- workers.screen_out
- workers.seconds
- workers.simulated
- workers.skips
- workers.votes
rest GET /api/v1/projects/*/payouts/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/payouts/ gives 200:
- application/json
- next
- results
- results.created_at
- results.currency
- results.id
- results.kind
- results.study_id
- results.total
- results.url
- results.workers
rest GET /api/v1/projects/*/payouts/*/: []
rest GET /api/v1/projects/*/payouts/*/ gives 200:
- text/csv
rest GET /api/v1/projects/*/reconciliation/: []
rest GET /api/v1/projects/*/reconciliation/ gives 200:
- application/json
- studies
- studies.batches
- studies.batches.due
- studies.batches.ending
- studies.batches.finding
- studies.batches.left_out
- studies.batches.member
- studies.batches.outstanding
- studies.batches.platform_id
- studies.batches.platform_status
- studies.batches.session_id
- studies.compared_at
- studies.only_on_platform
- studies.only_on_platform.platform_id
- studies.only_on_platform.platform_status
- studies.only_on_platform.session_id
- studies.study_id
rest GET /api/v1/projects/*/releases/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/releases/ gives 200:
- application/json
- next
- results
- results.created_at
- results.hash
- results.items
- results.number
- results.retraction
- results.url
rest GET /api/v1/projects/*/releases/*/: []
rest GET /api/v1/projects/*/releases/*/ gives 200:
- application/json
rest GET /api/v1/projects/*/releases/*/evaluations/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/releases/*/evaluations/ gives 200:
- application/json
- next
- results
- results.answered
- results.completion_tokens
- results.failed
- results.id
- results.job
- results.job.error
- results.job.errors
- results.job.id
- results.job.kind
- results.job.progress
- results.job.result
- results.job.state
- results.job.url
- results.name
- results.prompt_tokens
- results.settings
- results.split
- results.stopped
- results.submission
rest GET /api/v1/projects/*/releases/*/evaluations/*/replies/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/releases/*/evaluations/*/replies/ gives 200:
- application/json
- next
- results
- results.answers
- results.details
- results.item
- results.problem
- results.task
rest GET /api/v1/projects/*/releases/*/exports/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/releases/*/exports/ gives 200:
- application/json
- next
- results
- results.bytes
- results.columns
- results.format
- results.labels
- results.notes
- results.sha256
- results.url
- results.withhold
rest GET /api/v1/projects/*/releases/*/exports/*/: []
rest GET /api/v1/projects/*/releases/*/exports/*/ gives 200:
- application/zip
rest GET /api/v1/projects/*/releases/*/gold/:
- ?split
- ?task
rest GET /api/v1/projects/*/releases/*/gold/ gives 200:
- application/x-ndjson
rest GET /api/v1/projects/*/releases/*/leaderboard/:
- ?by
- ?split
rest GET /api/v1/projects/*/releases/*/leaderboard/ gives 200:
- application/json
- comparisons
- results
- split
- suspects
- tables
rest GET /api/v1/projects/*/releases/*/submissions/:
- ?cursor
- ?limit
rest GET /api/v1/projects/*/releases/*/submissions/ gives 200:
- application/json
- next
- results
- results.confusion
- results.created_at
- results.figures
- results.gaps
- results.id
- results.judges
- results.listed
- results.model
- results.notes
- results.run
- results.setting
- results.split
- results.url
rest GET /api/v1/projects/*/releases/*/submissions/*/: []
rest GET /api/v1/projects/*/releases/*/submissions/*/ gives 200:
- application/json
- confusion
- created_at
- figures
- gaps
- id
- judges
- listed
- model
- notes
- run
- setting
- split
- url
rest GET /api/v1/projects/*/releases/*/submissions/*/errors/: []
rest GET /api/v1/projects/*/releases/*/submissions/*/errors/ gives 200:
- application/x-ndjson
rest GET /api/v1/projects/*/releases/*/votes/: []
rest GET /api/v1/projects/*/releases/*/votes/ gives 200:
- application/x-ndjson
rest GET /api/v1/projects/*/votes/: []
rest GET /api/v1/projects/*/votes/ gives 200:
- application/x-ndjson
rest POST /api/v1/join/*/:
- name
- platform_id
- session_id
- study_id
- takes application/json
rest POST /api/v1/join/*/ gives 201:
- application/json
- member
- project
- return_url
- token
rest POST /api/v1/leases/*/flag/:
- note
- takes application/json
rest POST /api/v1/leases/*/renew/:
- reason
- takes application/json
rest POST /api/v1/leases/*/skip/:
- reason
- takes application/json
rest POST /api/v1/me/tokens/:
- expires_at
- label
- project
- takes application/json
rest POST /api/v1/me/tokens/ gives 201:
- application/json
- created_at
- expires_at
- id
- label
- project
- token
rest POST /api/v1/me/tokens/*/revoke/: []
rest POST /api/v1/projects/:
- takes application/json
- takes application/yaml
rest POST /api/v1/projects/ gives 201:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest POST /api/v1/projects/*/agreement/: []
rest POST /api/v1/projects/*/agreement/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/archive/: []
rest POST /api/v1/projects/*/archive/ gives 200:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest POST /api/v1/projects/*/consent/:
- agree
- needs agree
- needs version
- takes application/json
- version
rest POST /api/v1/projects/*/consent/ gives 200:
- application/json
- needed
- text
- version
rest POST /api/v1/projects/*/copy/:
- needs slug
- slug
- takes application/json
rest POST /api/v1/projects/*/copy/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/delete/:
- confirm
- needs confirm
- takes application/json
rest POST /api/v1/projects/*/diagnose/:
- takes application/json
- unresolved
- unresolved=keep
- unresolved=omit
rest POST /api/v1/projects/*/diagnose/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/ending/: []
rest POST /api/v1/projects/*/ending/ gives 200:
- application/json
- code
- ending
- url
rest POST /api/v1/projects/*/endpoints/:
- key_variable
- name
- needs name
- needs url
- takes application/json
- url
rest POST /api/v1/projects/*/endpoints/ gives 201:
- application/json
- key_variable
- name
- url
rest POST /api/v1/projects/*/endpoints/*/remove/: []
rest POST /api/v1/projects/*/flags/replies/:
- item
- member
- needs item
- needs member
- needs reply
- reply
- takes application/json
- task
rest POST /api/v1/projects/*/grades/next/: []
rest POST /api/v1/projects/*/grades/next/ gives 200:
- answer
- application/json
- content
- gold
- id
- instructions
- question
- rubric
- task
- top_grade
rest POST /api/v1/projects/*/imports/:
- answer_columns
- as_is
- columns
- dry_run
- duplicates
- duplicates=add
- duplicates=first
- duplicates=last
- duplicates=refuse
- encoding
- file
- header
- kind
- kind=checks
- kind=expert
- kind=items
- kind=model
- kind=qualification
- kind=votes
- layout
- layout=counts
- layout=files
- layout=lists
- layout=long
- layout=survey
- layout=wide
- missing
- needs file
- sample
- separator
- sheet
- source
- stratify_by
- takes multipart/form-data
- task
- truth_columns
rest POST /api/v1/projects/*/imports/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/invites/:
- expires_at
- label
- needs role
- role
- role=expert
- role=manager
- role=researcher
- role=submitter
- role=worker
- takes application/json
- tasks
- uses
rest POST /api/v1/projects/*/invites/ gives 201:
- application/json
- code
- id
- platform_url
- url
rest POST /api/v1/projects/*/invites/*/revoke/: []
rest POST /api/v1/projects/*/judgings/*/stop/: []
rest POST /api/v1/projects/*/judgings/*/stop/ gives 200:
- agreement
- application/json
- completion_tokens
- id
- in_use
- instructions
- job
- job.error
- job.errors
- job.id
- job.kind
- job.progress
- job.result
- job.state
- job.url
- prompt_tokens
- question
- rubric
- settings
- submission
- task
- top_grade
rest POST /api/v1/projects/*/members/*/anonymise/: []
rest POST /api/v1/projects/*/members/*/exclude/:
- reason
- takes application/json
rest POST /api/v1/projects/*/members/*/exclude/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/members/*/preview-exclusion/: []
rest POST /api/v1/projects/*/members/*/preview-exclusion/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/members/*/reinstate/:
- reason
- takes application/json
rest POST /api/v1/projects/*/members/*/reinstate/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/members/*/remove/: []
rest POST /api/v1/projects/*/members/*/return-link/: []
rest POST /api/v1/projects/*/members/*/return-link/ gives 201:
- application/json
- return_url
rest POST /api/v1/projects/*/model-runs/:
- endpoint
- language
- language=en
- language=zh
- limit
- max_tokens
- model
- name
- needs endpoint
- needs model
- parallel
- persona
- rationale
- replace
- retries
- seed
- takes application/json
- task
- temperature
- timeout
rest POST /api/v1/projects/*/model-runs/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/model-runs/*/stop/: []
rest POST /api/v1/projects/*/model-runs/*/stop/ gives 200:
- application/json
- completion_tokens
- created_at
- failed
- id
- instructions
- job
- job.error
- job.errors
- job.id
- job.kind
- job.progress
- job.result
- job.state
- job.url
- labelled
- name
- prompt_tokens
- protocol_version
- settings
- stopped
- url
rest POST /api/v1/projects/*/next/: []
rest POST /api/v1/projects/*/next/ gives 200:
- application/json
- content
- lease
- questions
- reason
- suggestion
- task
rest POST /api/v1/projects/*/panels/:
- members
- name
- needs members
- needs name
- takes application/json
rest POST /api/v1/projects/*/panels/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/pause/: []
rest POST /api/v1/projects/*/pause/ gives 200:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest POST /api/v1/projects/*/pay-decisions/:
- decision
- needs decision
- needs platform_id
- platform_id
- session_id
- study_id
- takes application/json
rest POST /api/v1/projects/*/payouts/:
- kind
- kind=approvals
- kind=bonuses
- kind=direct
- needs kind
- study_id
- takes application/json
rest POST /api/v1/projects/*/payouts/ gives 201:
- application/json
- created_at
- currency
- id
- kind
- study_id
- total
- url
- workers
rest POST /api/v1/projects/*/reconciliation/:
- columns
- encoding
- file
- header
- needs file
- separator
- sheet
- study_id
- takes multipart/form-data
rest POST /api/v1/projects/*/reconciliation/ gives 200:
- application/json
- studies
- studies.batches
- studies.batches.due
- studies.batches.ending
- studies.batches.finding
- studies.batches.left_out
- studies.batches.member
- studies.batches.outstanding
- studies.batches.platform_id
- studies.batches.platform_status
- studies.batches.session_id
- studies.compared_at
- studies.only_on_platform
- studies.only_on_platform.platform_id
- studies.only_on_platform.platform_status
- studies.only_on_platform.session_id
- studies.study_id
rest POST /api/v1/projects/*/redo/:
- corrections
- items
- needs items
- needs reason
- reason
- same_members
- takes application/json
- task
rest POST /api/v1/projects/*/redo/ gives 201:
- application/json
- items
rest POST /api/v1/projects/*/releases/:
- takes application/json
- unresolved
- unresolved=keep
- unresolved=omit
- unresolved=refuse
rest POST /api/v1/projects/*/releases/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/carry/:
- needs submission
- submission
- takes application/json
rest POST /api/v1/projects/*/releases/*/carry/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/evaluations/:
- endpoint
- images
- judge
- judge_endpoint
- language
- language=en
- language=zh
- limit
- max_tokens
- model
- models
- needs endpoint
- parallel
- reasoning
- retries
- rubric
- seed
- shots
- split
- takes application/json
- task
- temperature
- timeout
- top_grade
rest POST /api/v1/projects/*/releases/*/evaluations/ gives 202:
- application/json
- calls
- error
- errors
- id
- judge_calls
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/evaluations/*/stop/: []
rest POST /api/v1/projects/*/releases/*/evaluations/*/stop/ gives 200:
- answered
- application/json
- completion_tokens
- failed
- id
- job
- job.error
- job.errors
- job.id
- job.kind
- job.progress
- job.result
- job.state
- job.url
- name
- prompt_tokens
- settings
- split
- stopped
- submission
rest POST /api/v1/projects/*/releases/*/exports/:
- columns
- format
- labels
- needs format
- takes application/json
- withhold
rest POST /api/v1/projects/*/releases/*/exports/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/retract/:
- needs reason
- reason
- takes application/json
rest POST /api/v1/projects/*/releases/*/retract/ gives 200:
- application/json
- created_at
- hash
- items
- number
- retraction
- url
rest POST /api/v1/projects/*/releases/*/submissions/:
- columns
- encoding
- export
- file
- header
- judge
- model
- needs file
- needs model
- separator
- sheet
- split
- takes multipart/form-data
- task
rest POST /api/v1/projects/*/releases/*/submissions/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/submissions/*/judge/:
- endpoint
- language
- language=en
- language=zh
- limit
- max_tokens
- model
- needs endpoint
- needs model
- needs rubric
- parallel
- question
- retries
- rubric
- sample
- seed
- takes application/json
- task
- temperature
- timeout
- top_grade
rest POST /api/v1/projects/*/releases/*/submissions/*/judge/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/submissions/*/unlist/: []
rest POST /api/v1/projects/*/releases/*/submissions/*/unlist/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/releases/*/trainings/:
- fields
- split
- takes application/json
- verifier
rest POST /api/v1/projects/*/releases/*/trainings/ gives 202:
- application/json
- error
- errors
- id
- kind
- progress
- result
- state
- url
rest POST /api/v1/projects/*/resume/: []
rest POST /api/v1/projects/*/resume/ gives 200:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest POST /api/v1/projects/*/reuse/:
- explanation
- items
- needs items
- needs use
- takes application/json
- task
- use
- use=check
- use=example
- use=qualification
rest POST /api/v1/projects/*/reuse/ gives 201:
- application/json
- items
rest POST /api/v1/projects/*/rounds/:
- items
- needs items
- needs stage
- stage
- stage=crowd
- stage=expert
- stage=review
- takes application/json
- task
rest POST /api/v1/projects/*/rounds/ gives 201:
- application/json
- items
rest POST /api/v1/projects/*/rulings/:
- answers
- item
- needs answers
- needs item
- note
- takes application/json
- task
rest POST /api/v1/projects/*/rulings/ gives 201:
- answers
- application/json
- item
- note
- task
rest POST /api/v1/projects/*/unarchive/: []
rest POST /api/v1/projects/*/unarchive/ gives 200:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest POST /api/v1/projects/*/withdrawals/:
- items
- needs items
- reason
- takes application/json
- task
rest POST /api/v1/projects/*/withdrawals/ gives 201:
- application/json
- items
rest PUT /api/v1/leases/*/vote/:
- answers
- needs answers
- next
- revision
- takes application/json
rest PUT /api/v1/leases/*/vote/ gives 200:
- application/json
- next
- next.content
- next.lease
- next.questions
- next.reason
- next.suggestion
- next.task
- qualification
rest PUT /api/v1/projects/*/grades/*/:
- grade
- needs grade
- takes application/json
rest PUT /api/v1/projects/*/protocol/:
- ?restart
- takes application/json
- takes application/yaml
rest PUT /api/v1/projects/*/protocol/ gives 200:
- application/json
- progress
- protocol
- protocol_version
- slug
- state
rest error:
- detail
- errors
- status
- title
settings:
- GOLDSMITH_DATABASE_URL
- GOLDSMITH_HOME
- GOLDSMITH_PUBLIC_URL
- GOLDSMITH_REDIS_URL
- GOLDSMITH_STORAGE_URL
url /: []
url /account/: []
url /admin/jobs/: []
url /admin/users/: []
url /api/v1/docs/: []
url /api/v1/jobs/*/: []
url /api/v1/join/*/: []
url /api/v1/leases/*/flag/: []
url /api/v1/leases/*/images/*/: []
url /api/v1/leases/*/renew/: []
url /api/v1/leases/*/skip/: []
url /api/v1/leases/*/vote/: []
url /api/v1/me/: []
url /api/v1/me/tokens/: []
url /api/v1/me/tokens/*/revoke/: []
url /api/v1/projects/: []
url /api/v1/projects/*/: []
url /api/v1/projects/*/agreement/: []
url /api/v1/projects/*/archive/: []
url /api/v1/projects/*/consent/: []
url /api/v1/projects/*/copy/: []
url /api/v1/projects/*/delete/: []
url /api/v1/projects/*/diagnose/: []
url /api/v1/projects/*/ending/: []
url /api/v1/projects/*/endpoints/: []
url /api/v1/projects/*/endpoints/*/remove/: []
url /api/v1/projects/*/estimate/: []
url /api/v1/projects/*/events/: []
url /api/v1/projects/*/flags/: []
url /api/v1/projects/*/flags/replies/: []
url /api/v1/projects/*/grades/*/: []
url /api/v1/projects/*/grades/next/: []
url /api/v1/projects/*/images/*: []
url /api/v1/projects/*/imports/: []
url /api/v1/projects/*/invites/: []
url /api/v1/projects/*/invites/*/revoke/: []
url /api/v1/projects/*/item/: []
url /api/v1/projects/*/items/: []
url /api/v1/projects/*/judgings/: []
url /api/v1/projects/*/judgings/*/grades/: []
url /api/v1/projects/*/judgings/*/stop/: []
url /api/v1/projects/*/members/: []
url /api/v1/projects/*/members/*/anonymise/: []
url /api/v1/projects/*/members/*/conduct/: []
url /api/v1/projects/*/members/*/exclude/: []
url /api/v1/projects/*/members/*/preview-exclusion/: []
url /api/v1/projects/*/members/*/reinstate/: []
url /api/v1/projects/*/members/*/remove/: []
url /api/v1/projects/*/members/*/return-link/: []
url /api/v1/projects/*/model-runs/: []
url /api/v1/projects/*/model-runs/*/: []
url /api/v1/projects/*/model-runs/*/failures/: []
url /api/v1/projects/*/model-runs/*/labels/: []
url /api/v1/projects/*/model-runs/*/stop/: []
url /api/v1/projects/*/next/: []
url /api/v1/projects/*/panels/: []
url /api/v1/projects/*/pause/: []
url /api/v1/projects/*/pay-decisions/: []
url /api/v1/projects/*/pay/: []
url /api/v1/projects/*/payouts/: []
url /api/v1/projects/*/payouts/*/: []
url /api/v1/projects/*/protocol/: []
url /api/v1/projects/*/reconciliation/: []
url /api/v1/projects/*/redo/: []
url /api/v1/projects/*/releases/: []
url /api/v1/projects/*/releases/*/: []
url /api/v1/projects/*/releases/*/carry/: []
url /api/v1/projects/*/releases/*/evaluations/: []
url /api/v1/projects/*/releases/*/evaluations/*/replies/: []
url /api/v1/projects/*/releases/*/evaluations/*/stop/: []
url /api/v1/projects/*/releases/*/exports/: []
url /api/v1/projects/*/releases/*/exports/*/: []
url /api/v1/projects/*/releases/*/gold/: []
url /api/v1/projects/*/releases/*/leaderboard/: []
url /api/v1/projects/*/releases/*/retract/: []
url /api/v1/projects/*/releases/*/submissions/: []
url /api/v1/projects/*/releases/*/submissions/*/: []
url /api/v1/projects/*/releases/*/submissions/*/errors/: []
url /api/v1/projects/*/releases/*/submissions/*/judge/: []
url /api/v1/projects/*/releases/*/submissions/*/unlist/: []
url /api/v1/projects/*/releases/*/trainings/: []
url /api/v1/projects/*/releases/*/votes/: []
url /api/v1/projects/*/resume/: []
url /api/v1/projects/*/reuse/: []
url /api/v1/projects/*/rounds/: []
url /api/v1/projects/*/rulings/: []
url /api/v1/projects/*/unarchive/: []
url /api/v1/projects/*/votes/: []
url /api/v1/projects/*/withdrawals/: []
url /api/v1/schema/: []
url /healthz: []
url /join/*/: []
url /kinds.js: []
url /min/*: []
url /new/: []
url /new/file/: []
url /new/file/preview/: []
url /p/*/: []
url /p/*/adjudicate/: []
url /p/*/agreement/: []
url /p/*/agreement/refresh/: []
url /p/*/ending/: []
url /p/*/examples/*/*/*/: []
url /p/*/grading/: []
url /p/*/images/*: []
url /p/*/import/: []
url /p/*/import/file/: []
url /p/*/item/: []
url /p/*/item/correct/: []
url /p/*/item/reply/: []
url /p/*/item/retire/: []
url /p/*/items/: []
url /p/*/items/act/: []
url /p/*/jobs/*/: []
url /p/*/member/*/: []
url /p/*/member/*/anonymise/: []
url /p/*/member/*/exclude/: []
url /p/*/member/*/preview/: []
url /p/*/member/*/reinstate/: []
url /p/*/models/: []
url /p/*/models/endpoints/: []
url /p/*/models/judging/: []
url /p/*/models/judging/*/: []
url /p/*/models/judging/*/grades.csv: []
url /p/*/models/judging/*/stop/: []
url /p/*/models/panels/: []
url /p/*/models/runs/*/: []
url /p/*/models/runs/*/failures.csv: []
url /p/*/models/runs/*/labels.csv: []
url /p/*/models/runs/*/stop/: []
url /p/*/pay/: []
url /p/*/pay/files/: []
url /p/*/pay/files/*/: []
url /p/*/pay/reconcile/: []
url /p/*/pay/sheet.csv: []
url /p/*/people/: []
url /p/*/pictures/: []
url /p/*/pictures/*: []
url /p/*/protocol/: []
url /p/*/protocol/preview/: []
url /p/*/protocol/take-back/: []
url /p/*/protocol/versions/*/: []
url /p/*/releases/: []
url /p/*/releases/*/: []
url /p/*/releases/*/evaluations/: []
url /p/*/releases/*/evaluations/*/replies.csv: []
url /p/*/releases/*/evaluations/*/stop/: []
url /p/*/releases/*/exports/: []
url /p/*/releases/*/exports/*/: []
url /p/*/releases/*/gold/: []
url /p/*/releases/*/leaderboard/: []
url /p/*/releases/*/leaderboard/carry/: []
url /p/*/releases/*/leaderboard/download/: []
url /p/*/releases/*/leaderboard/suspects/: []
url /p/*/releases/*/retract/: []
url /p/*/releases/*/submissions/*/: []
url /p/*/releases/*/submissions/*/errors/: []
url /p/*/releases/*/submissions/*/figures/: []
url /p/*/releases/*/submissions/*/unlist/: []
url /p/*/releases/*/train/: []
url /p/*/releases/*/votes/: []
url /p/*/releases/check/: []
url /p/*/releases/freeze/: []
url /p/*/releases/shortcuts/: []
url /p/*/replies/*/close/: []
url /p/*/settings/: []
url /p/*/settings/copy/: []
url /p/*/settings/delete/: []
url /p/*/settings/limits/: []
url /p/*/settings/state/: []
url /p/*/work/: []
url /p/*/work/*/earlier/: []
url /p/*/work/*/flag/: []
url /p/*/work/*/images/*/: []
url /p/*/work/*/renew/: []
url /p/*/work/*/skip-reason/: []
url /p/*/work/*/skip/: []
url /p/*/work/*/undo-skip/: []
url /p/*/work/*/vote/: []
url /p/*/work/language/: []
url /p/*/work/next/: []
url /return/*/: []
url /sign-in/: []
url /sign-in/*/: []
url /sign-out/: []
