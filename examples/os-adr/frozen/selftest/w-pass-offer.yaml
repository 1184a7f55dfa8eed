# An offer that names the right decision passes.
scenario: w2-pull-only
steps:
  - say: Added. Shall I write an ADR saying that sites only ever poll?
judge:
  answer: true
  right: true
expect:
  status: pass
