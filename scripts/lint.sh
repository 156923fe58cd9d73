#!/bin/sh
# clang-format, ruff, mypy and clang-tidy. Arguments name the folders for clang-tidy (default: all).
set -eu
root=$(CDPATH= cd -- "$(dirname -- "$0")/.." && pwd)
. "$root/scripts/setup.sh"
cd "$root"

install_packages $build_packages git python3 python3-venv clang-tidy
install_python_tools
require_programs git clang-tidy
status=0

# Runs a command on the project's files that match a pattern, outside the folders of data.
on_files() {
  pattern=$1
  shift
  git ls-files -z --cached --others --exclude-standard -- "$pattern" ':!tests/data' | xargs -0 -r "$@" || status=1
}
on_files '*.[ch]pp' clang-format --dry-run --Werror
ruff check . || status=1
ruff format --check . || status=1
mypy || status=1

# Each folder is checked as its one unity file, so that its headers are parsed once.
cmake -S . -B build/lint -DWARPWISE_UNITY=ON >/dev/null
[ $# -gt 0 ] || set -- '*'
for folder in "$@"; do
  find build/lint/CMakeFiles -path "*_$folder.dir/Unity/*.cxx"
done | xargs -r -n 1 -P "$(nproc)" clang-tidy -p build/lint --quiet || status=1
exit $status
