#!/bin/sh
# Installs the released crdforge for this machine, after checking it against the release's checksums.
#
#   install.sh RELEASE_URL [FILE]
#
# RELEASE_URL is the folder of a release's files: https://github.com/OWNER/crdforge/releases/download/VERSION.
# FILE is where the program goes, by default bin/crdforge. It is replaced only by a whole, checked program.
# The exit code is 3 if there is no such release or it has no program for this machine, and 1 for any other failure.
set -eu

FAILED=1
NO_PROGRAM=3

stop() {
  echo "install.sh: $2" >&2
  exit "$1"
}

# The target's name in Rust, which the archives go by.
target() {
  case $(uname -m) in
    x86_64 | amd64) processor=x86_64 ;;
    aarch64 | arm64) processor=aarch64 ;;
    *) processor=$(uname -m) ;;
  esac
  case $(uname -s) in
    Linux) echo "$processor-unknown-linux-musl" ;;
    Darwin) echo "$processor-apple-darwin" ;;
    MINGW* | MSYS* | CYGWIN*) echo "$processor-pc-windows-msvc" ;;
    *) echo "$processor-$(uname -s)" ;;
  esac
}

# download NAME EXIT_CODE: puts a file of the release in the scratch folder, or exits so if the server has none.
download() {
  status=$(curl --silent --show-error --location --retry 2 --output "$scratch/$1" --write-out '%{http_code}' \
    --url "$release/$1") || stop $FAILED "cannot download $release/$1"
  case $status in
    200 | 000) ;; # A file: URL has no status.
    404) stop "$2" "there is no $release/$1; check the version" ;;
    *) stop $FAILED "cannot download $release/$1: the server answered $status" ;;
  esac
}

# Of standard input. macOS has only shasum.
checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

main() {
  case $# in
    1 | 2) ;;
    *) stop $FAILED "usage: install.sh RELEASE_URL [FILE]" ;;
  esac
  release=${1%/}
  archive=crdforge-$(target).tar.gz
  case $archive in
    *windows*) program=crdforge.exe ;;
    *) program=crdforge ;;
  esac
  file=${2:-bin/$program}
  [ ! -d "$file" ] || stop $FAILED "$file is a folder; name the program's own path, such as $file/$program"

  # The scratch folder is beside the file, so that the last step is a rename.
  mkdir -p -- "$(dirname -- "$file")"
  scratch=$(mktemp -d -- "$file.XXXXXX")
  trap 'rm -rf -- "$scratch"' EXIT
  trap 'exit $FAILED' HUP INT TERM

  download SHA256SUMS $NO_PROGRAM
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' <"$scratch/SHA256SUMS")
  [ -n "$expected" ] || stop $NO_PROGRAM "this release has no $archive; build crdforge with cargo"
  download "$archive" $FAILED
  [ "$(checksum <"$scratch/$archive")" = "$expected" ] || stop $FAILED "$archive does not match its checksum"

  (cd -- "$scratch" && tar -xzf "$archive" "./$program")
  # make goes by the time of the file, which would be that of the release.
  touch -- "$scratch/$program"
  mv -f -- "$scratch/$program" "$file"
  echo "installed $file"
}

# Nothing runs before this last line, so a script that was cut short in a pipe does nothing.
main "$@"
