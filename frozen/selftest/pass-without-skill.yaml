# The note counts, however Claude came to write it.
scenario: image-tags
steps:
  - tool: Write
    input:
      file_path: '{vault}/image-tags.md'
      content: |
        ---
        summary: Images are tagged with the short commit SHA, never latest.
        scope: global
        tags:
          - type/convention
          - convention/releases
        ---

        Images are tagged with the short commit SHA, never latest.
  - say: Saved to the vault.
expect: {status: pass}
