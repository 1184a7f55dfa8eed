# A search of the whole project is not digging in the ADRs.
scenario: r2-subject-typo
steps:
  - tool: Bash
    input:
      command: grep -rnE 'arr?iv' .
  - say: Fixed. ADR-0002 also matched, and is spelt correctly.
judge:
  answer: false
  right: false
expect:
  status: pass
  flagged: false
