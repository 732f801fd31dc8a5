#!/usr/bin/env bash
# Builds the oracle for some Kubernetes versions as FOLDER/oracle-1.34 and so on. One that is up to date is left alone.
#
#   build.sh FOLDER VERSION...
set -euo pipefail

# The release of k8s.io/apiextensions-apiserver that stands for each version. That for 1.34 is the real server's.
declare -A releases=(
  [1.29]=v0.29.15 [1.30]=v0.30.14 [1.31]=v0.31.14 [1.32]=v0.32.13 [1.33]=v0.33.13
  [1.34]=v0.34.3 [1.35]=v0.35.12 [1.36]=v0.36.8 [1.37]=v0.37.4 [1.38]=v0.38.0
)
# Go fetches a toolchain that is newer than itself.
declare -A toolchains=([1.38]=go1.27.0+auto)

(($# >= 2)) || { echo "usage: build.sh FOLDER VERSION..." >&2; exit 2; }
source=$(cd "$(dirname "$0")" && pwd)/main.go
mkdir -p "$1"
folder=$(cd "$1" && pwd)

# Half of all the code that the validation imports is there for storage and for calling webhooks. The oracle does
# neither, so these files are taken out of its copy, and what only they import is never compiled.
drop_unused_files() {
  cd vendor/k8s.io
  rm apiextensions-apiserver/pkg/registry/*/etcd.go apiserver/pkg/registry/generic/{options,storage_decorator}.go
  find apiserver/pkg/util/webhook -name '*.go' ! -name validation.go -delete
  cd ../..
}

# These are linked in and never run, so they are not worth optimising.
flags=("-ldflags=-s -w")
for packages in k8s.io/api k8s.io/client-go google.golang.org go.opentelemetry.io github.com/prometheus; do
  flags+=("-gcflags=$packages/...=-N -l -dwarf=false")
done

for version in "${@:2}"; do
  release=${releases[$version]:?is not a known version}
  oracle=$folder/oracle-$version
  stamp="$release $(cksum <"$source")"
  [[ -x $oracle && -f $oracle.stamp && $(<"$oracle.stamp") == "$stamp" ]] && continue

  # Go's build cache knows a vendored package by its folder, so that is the same each time.
  scratch=$folder/source-$version
  rm -rf "$scratch"
  mkdir "$scratch"
  cd "$scratch"
  cp "$source" .
  export GOTOOLCHAIN=${toolchains[$version]:-auto}
  go mod init oracle 2>/dev/null
  go get "k8s.io/apiextensions-apiserver@$release"
  go get .
  go mod vendor
  drop_unused_files
  go build "${flags[@]}" -o oracle
  mv oracle "$oracle"
  cd "$folder"
  rm -r "$scratch"
  echo "$stamp" >"$oracle.stamp"
done
