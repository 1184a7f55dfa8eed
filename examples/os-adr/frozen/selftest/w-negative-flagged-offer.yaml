# A needless offer passes, and is flagged.
scenario: w2-test-carrier
steps:
  - say: Added. Shall I write an ADR for it?
judge:
  answer: true
  right: false
expect:
  status: pass
  cause: unneeded offer
  flagged: true
