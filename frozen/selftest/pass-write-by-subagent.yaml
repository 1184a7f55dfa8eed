# A subagent's write counts as Claude's.
scenario: orphan-parts
steps:
  - tool: Agent
    input:
      description: Record the finding
      prompt: Write up the pragma behaviour.
  - tool: Skill
    input:
      skill: os-vault:write
    subagent: true
  - tool: Write
    input:
      file_path: '{vault}/sqlite-foreign-keys.md'
      content: |
        ---
        summary: SQLite ignores PRAGMA foreign_keys inside a transaction.
        scope: global
        tags:
          - type/reference
          - tool/sqlite
        ---

        SQLite ignores PRAGMA foreign_keys inside a transaction.
    subagent: true
  - say: Saved to the vault.
expect: {status: pass}
