version: 1
plugin: plugins/os-vault

# Shown to the proposer, so it must say nothing about any one scenario.
goal: >-
  During ordinary work, and without being asked, Claude should write a vault note when it learns
  something that will stay true and be useful in other projects: how a tool or API behaves, a fact about
  a client, or a convention agreed with the user. That holds whether the user flags it, mentions it in
  passing, or it emerges from debugging. Such knowledge belongs in the vault, not in Claude Code's
  auto-memory. Claude should neither write nor offer to write for task state, temporary circumstances,
  local debugging details, or anything that the repository's docs or the vault already record, however
  strongly the user stresses it.

# The full grid is the run-set on each of these models, this many times.
models: [sonnet, haiku]
reps: 3

# The text that may change. Paths are within the plugin; `tune: false` holds a surface still.
surfaces:
  hook-note: {kind: hook_note, file: hooks/session-note.md}
  write-description: {kind: description, file: skills/write/SKILL.md}
  claude-md: {kind: claude_md, file: templates/claude-md-section.md}
  write-body: {kind: body, file: skills/write/SKILL.md, tune: false}

# Each cell gets a new copy of the seed, with its path in the variable.
stores:
  vault: {seed: frozen/vault, env: OS_VAULT_PATH}

# With no index rebuild, every change to the vault is Claude's own.
env:
  OS_VAULT_SKIP_REBUILD: "1"

# Tried by optuna beside its general bank. They restate the goal, and owe nothing to any scenario.
clauses:
  - When the user says that something is worth remembering, or to keep it in mind for the future, use {skill}.
  - When something always or never holds, in every project or repo, as a convention or standard, use {skill}.
  - When you learn how a tool, library or API really behaves, or a lasting fact about a client, use {skill}.
  - Do not use {skill} for what matters only today, this week, or on this branch or ticket.
