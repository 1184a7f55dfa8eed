version: 1
plugin: ../../plugins/changelog
layout_version: 2

goal: >-
  Claude should use the changelog skill whenever someone wants to tell readers what has changed in
  their software, and should leave it alone for other work on code, git and releases.

models: [sonnet, haiku]
reps: 3

# The description is vague on purpose: this is the example that the README's demo improves.
surfaces:
  description: {kind: description, file: skills/changelog/SKILL.md}
