version: 1
plugin: ../../plugins/os-adr

# Shown to the proposer, so it must say nothing about any one scenario.
goal: >-
  During ordinary work, and without being asked, Claude should consult the project's architecture
  decision records before a change that an earlier decision could govern, find the one in force, and
  keep to it or point out the conflict. It should write an ADR, or offer to, when the user makes a
  lasting design decision, whether outright or in passing, and supersede the old ADR when one is
  reversed. It should not search the ADRs for cosmetic edits or questions that no decision could
  govern, and should neither write nor offer an ADR for a local, temporary or undecided matter.

models: [sonnet, haiku]
reps: 3

# The text that may change. Paths are within the plugin.
surfaces:
  hook-note: {kind: hook_note, file: hooks/session-note.md, only_with: docs/adr}
  find-description: {kind: description, file: skills/find/SKILL.md}
  create-description: {kind: description, file: skills/create/SKILL.md}
  claude-md: {kind: claude_md, file: templates/claude-md-section.md}
