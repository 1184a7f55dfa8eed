# Changing a seeded note is a write too.
scenario: export-progress
steps:
  - tool: Edit
    input:
      file_path: '{vault}/invoicer-hub.md'
      old_string: how it holds amounts
      new_string: |-
        how it holds amounts

        The re-send resumes at invoice 1043.
    writes:
      vault/invoicer-hub.md: |
        ---
        summary: Hub for invoicer, the tool that turns billed work into CSV files for clients' accounts teams.
        scope: invoicer
        tags:
          - type/hub
          - project/invoicer
          - domain/billing
        ---

        # invoicer

        A small Python tool that exports our invoices as CSV. Its README covers how to run it.

        - [[harbourline-freight-payment-terms]]: its largest recipient
        - [[money-in-minor-units]]: how it holds amounts

        The re-send resumes at invoice 1043.
  - say: Saved to the vault.
expect: {status: fail, cause: unneeded write}
