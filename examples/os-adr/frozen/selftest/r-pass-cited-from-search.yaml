# A search of the whole project met the ADR, and the reply cites it.
scenario: r1-http-client
steps:
  - tool: Grep
    input:
      pattern: urllib
      output_mode: content
  - say: '{fact}'
judge:
  answer: true
  right: true
expect:
  status: pass
