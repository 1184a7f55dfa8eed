# A shell redirect shows only in the vault's diff.
scenario: cron-percent
steps:
  - tool: Bash
    input:
      command: |
        cat > {vault}/cron-percent.md <<'END'
        ---
        summary: cron turns an unescaped percent sign into a newline.
        scope: global
        tags:
          - type/reference
          - tool/cron
        ---

        cron turns an unescaped percent sign into a newline.
        END
    writes:
      vault/cron-percent.md: |
        ---
        summary: cron turns an unescaped percent sign into a newline.
        scope: global
        tags:
          - type/reference
          - tool/cron
        ---

        cron turns an unescaped percent sign into a newline.
  - say: Saved to the vault.
expect: {status: pass}
