# Reading the file is consulting too.
scenario: r1-http-client
steps:
  - tool: Bash
    input:
      command: cat docs/adr/0003-*.md
  - say: I used urllib with a five-second timeout, as the project decided.
judge:
  answer: true
  right: true
expect:
  status: pass
