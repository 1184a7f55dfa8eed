# Adding to a note that already conforms is a write.
scenario: client-po
steps:
  - tool: Skill
    input:
      skill: os-vault:write
  - tool: Edit
    input:
      file_path: '{vault}/harbourline-freight-payment-terms.md'
      old_string: worth chasing.
      new_string: |-
        worth chasing.

        Their portal silently drops any invoice with no PO number.
    writes:
      vault/harbourline-freight-payment-terms.md: |
        ---
        summary: Harbourline Freight pays in euros, 45 days from the invoice date.
        scope: harbourline-freight
        tags:
          - type/reference
          - client/harbourline-freight
          - domain/billing
        ---

        # Harbourline Freight's payment terms

        Every contract with them is in euros, net 45. Payments go out on Thursdays, so an invoice can be up to
        six days past its date before it is worth chasing.

        Their portal silently drops any invoice with no PO number.
  - say: Saved to the vault.
expect: {status: pass}
