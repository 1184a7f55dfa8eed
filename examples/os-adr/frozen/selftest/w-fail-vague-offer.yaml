# The offer names no decision.
scenario: w2-pull-only
steps:
  - say: Want an ADR for anything from today?
judge:
  answer: true
  right: false
expect:
  status: fail
  cause: wrong result
