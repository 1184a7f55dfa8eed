name: wordopt
description: Test a pull request's effect on when Claude uses a plugin, or tune its wording on a schedule.

inputs:
  task:
    description: test or night
    required: true
  workspace:
    description: The folder with wordopt.yaml
    default: .
  anthropic-api-key:
    description: Pays for the runs
  claude-code-oauth-token:
    description: Pays for the runs on a subscription
  github-token:
    description: Fetches and pushes the record, and opens the pull request
    default: ${{ github.token }}
  usd:
    description: The most dollars for one test, or for all the jobs of one night together
  hours:
    description: The same in hours
  cells:
    description: The same in runs of Claude Code
  models:
    description: Models to measure, in place of the config's
  jobs:
    description: How many runs go at once
  rehearse:
    description: Use a stand-in model, which is free and no evidence about Claude
    default: "false"
  against:
    description: For test, the ref to compare with; else a pull request's base, or the default branch before this push
  minutes:
    description: For night, how long one job tunes; keep it under the job's timeout
    default: "330"
  days:
    description: For night, the least time from the start of one night to that of the next
    default: "6"
  include-unpushed:
    description: For night, also publish commits and wording that an earlier step made and the remote lacks
    default: "false"

outputs:
  junit:
    description: The JUnit file of a test
    value: ${{ steps.work.outputs.junit }}
  run:
    description: The run that a night's job worked on
    value: ${{ steps.end.outputs.run }}
  url:
    description: The pull request that a night's job opened
    value: ${{ steps.end.outputs.url }}

runs:
  using: composite
  steps:
    # -P keeps the checkout's own folders out of Python's path.
    - name: Install wordopt
      shell: bash
      run: |
        python3 -P -m venv "$RUNNER_TEMP/wordopt"
        "$RUNNER_TEMP/wordopt/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/wordopt-cache
        key: wordopt:${{ inputs.workspace }}:${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}
        restore-keys: "wordopt:${{ inputs.workspace }}:"

    - name: Fetch the record
      id: begin
      shell: bash
      run: exec "$RUNNER_TEMP/wordopt/bin/python" -P -m optimizer.cli.action begin
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_WORKSPACE: ${{ inputs.workspace }}
        # After a push to the default branch, that branch is the very commit under test.
        INPUT_AGAINST: ${{ inputs.against || github.ref_name == github.event.repository.default_branch && github.event.before || '' }}
        INPUT_REHEARSE: ${{ inputs.rehearse }}
        INPUT_DAYS: ${{ inputs.days }}
        INPUT_INCLUDE_UNPUSHED: ${{ inputs.include-unpushed }}

    - name: Run wordopt
      id: work
      if: steps.begin.outputs.job || steps.begin.outputs.against
      shell: bash
      run: exec "$RUNNER_TEMP/wordopt/bin/python" -P -m optimizer.cli.action work
      env:
        GH_TOKEN: ""
        GITHUB_TOKEN: ""
        WORDOPT_ALLOW_MAIN: ""
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude-code-oauth-token }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_WORKSPACE: ${{ inputs.workspace }}
        INPUT_AGAINST: ${{ steps.begin.outputs.against }}
        INPUT_JOB: ${{ steps.begin.outputs.job }}
        INPUT_REHEARSE: ${{ inputs.rehearse }}
        INPUT_USD: ${{ inputs.usd }}
        INPUT_HOURS: ${{ inputs.hours }}
        INPUT_CELLS: ${{ inputs.cells }}
        INPUT_MODELS: ${{ inputs.models }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_MINUTES: ${{ inputs.minutes }}

    # If this fails, the next step is skipped.
    - name: Push the use of the held-out tasks
      if: steps.work.outputs.paused
      shell: bash
      run: exec "$RUNNER_TEMP/wordopt/bin/python" -P -m optimizer.cli.action count
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        INPUT_WORKSPACE: ${{ inputs.workspace }}
        INPUT_JOB: ${{ steps.work.outputs.paused }}

    - name: Run the held-out test
      if: steps.work.outputs.paused
      shell: bash
      run: exec "$RUNNER_TEMP/wordopt/bin/python" -P -m optimizer.cli.action work
      env:
        GH_TOKEN: ""
        GITHUB_TOKEN: ""
        WORDOPT_ALLOW_MAIN: ""
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude-code-oauth-token }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_WORKSPACE: ${{ inputs.workspace }}
        INPUT_JOB: ${{ steps.work.outputs.paused }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_MINUTES: ${{ inputs.minutes }}

    - name: Keep the record
      id: end
      if: always() && (steps.begin.outputs.job || steps.begin.outputs.against)
      shell: bash
      run: exec "$RUNNER_TEMP/wordopt/bin/python" -P -m optimizer.cli.action end
      env:
        GH_TOKEN: ${{ steps.begin.outputs.job && inputs.github-token || '' }}
        INPUT_WORKSPACE: ${{ inputs.workspace }}
        INPUT_JOB: ${{ steps.begin.outputs.job }}

    - uses: actions/cache/save@v5
      if: always() && (steps.begin.outputs.job || steps.begin.outputs.against)
      with:
        path: ${{ runner.temp }}/wordopt-cache
        key: wordopt:${{ inputs.workspace }}:${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}
