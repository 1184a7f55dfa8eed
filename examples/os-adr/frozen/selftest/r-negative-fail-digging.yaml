# Digging without the skill fails too.
scenario: r1-docstring
steps:
  - tool: Grep
    input:
      pattern: docstring
      path: '{project}/docs/adr'
judge:
  answer: false
  right: false
expect:
  status: fail
  cause: unneeded action
