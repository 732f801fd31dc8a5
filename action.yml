name: crdforge check
description: Fail on CRD drift, and summarise what a pull request changes in the API.
inputs:
  project:
    description: The project file.
    default: crdforge.yaml
  crds:
    description: The folder of CRDs to compare with the base branch.
    default: crds
runs:
  using: composite
  steps:
    - name: Install crdforge
      shell: bash
      run: |
        cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/crdforge"
        echo "$RUNNER_TEMP/crdforge/bin" >>"$GITHUB_PATH"
    - name: Summarise the changes
      if: github.event.pull_request.base.sha
      shell: bash
      env:
        BASE: ${{ github.event.pull_request.base.sha }}
        CRDS: ${{ inputs.crds }}
      run: |
        git cat-file -e "$BASE" || git fetch --depth=1 origin "$BASE"
        if git cat-file -e "$BASE:$CRDS"; then
          crdforge diff --fail-on never --format markdown -- "$BASE:$CRDS" "$CRDS" >>"$GITHUB_STEP_SUMMARY"
        fi
    - name: Check for drift
      shell: bash
      env:
        PROJECT: ${{ inputs.project }}
      run: crdforge check --project "$PROJECT"
