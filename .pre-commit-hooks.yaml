# pre-commit matches no file that a commit deletes, and a `command` source may read any, so the hooks always run.
- id: crdforge-check
  name: crdforge check
  description: Fail if the CRDs are out of date, or if a change to the API is not accepted.
  entry: crdforge check
  language: rust
  pass_filenames: false
  always_run: true
- id: crdforge-generate
  name: crdforge generate
  description: Bring the CRDs up to date.
  entry: crdforge generate
  language: rust
  pass_filenames: false
  always_run: true
