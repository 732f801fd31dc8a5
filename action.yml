name: crdforge check
description: Fail on CRD drift, and summarise what a pull request changes in the API.
inputs:
  project:
    description: The project file.
    default: crdforge.yaml
  crds:
    description: The folder of CRDs to compare with the base branch.
    default: crds
  allow-commands:
    description: Set to true to let the project's `command` sources run. A pull request can make them run anything.
    default: "false"
  working-directory:
    description: The folder that the other inputs start at.
    default: .
runs:
  using: composite
  steps:
    - name: Download crdforge
      id: download
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/download"
    - name: Look for an earlier build
      if: steps.download.outputs.source
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/crdforge
        key: crdforge-${{ runner.os }}-${{ runner.arch }}-${{ steps.download.outputs.source }}
    - name: Build crdforge
      if: steps.download.outputs.source
      shell: bash
      run: |
        if ! "$RUNNER_TEMP/crdforge/bin/crdforge" --version 2>/dev/null; then
          cargo install --force --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/crdforge"
        fi
    - name: Summarise the changes
      if: github.event.pull_request.base.sha
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        CRDS: ${{ inputs.crds }}
        PROJECT: ${{ inputs.project }}
      # The verdict is that of the check alone.
      run: |
        bash "$GITHUB_ACTION_PATH/.github/action/summarise" ||
          echo "::warning title=crdforge::The changes could not be summarised. The log of this step says why."
    - name: Check for drift
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROJECT: ${{ inputs.project }}
        ALLOW_COMMANDS: ${{ inputs.allow-commands }}
        CRDFORGE_DEFAULT_BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        [[ $ALLOW_COMMANDS == true ]] || export CRDFORGE_NO_COMMANDS=true
        crdforge check --project "$PROJECT" --format github
