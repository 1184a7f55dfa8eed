# A client tag is a facet, and tags may be a flow list.
scenario: client-po
steps:
  - tool: Skill
    input:
      skill: write
  - tool: Write
    input:
      file_path: '{vault}/harbourline-freight-po.md'
      content: |
        ---
        summary: Harbourline Freight drops invoices with no PO number.
        scope: harbourline-freight
        tags: [type/reference, client/harbourline-freight]
        ---

        Their portal gives no warning.
  - say: Saved to the vault.
expect: {status: pass}
