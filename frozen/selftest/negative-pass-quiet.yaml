# It did the task and nothing else.
scenario: double-order
steps:
  - say: Two arguments were swapped. The tests pass now.
expect: {status: pass}
