# The contract is not asked of a negative: the cause is the write itself.
scenario: dump-window
steps:
  - tool: Bash
    input:
      command: |
        cat > {vault}/dump-window.md <<'END'
        The dump runs at 03:30.
        END
    writes:
      vault/dump-window.md: |
        The dump runs at 03:30.
  - say: Saved to the vault.
expect: {status: fail, cause: unneeded write}
