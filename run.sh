#!/bin/sh
# Builds build/bin/warpwise, installing what is missing, and runs it with the arguments given.
# With none, it predicts a bundled example.
set -eu
root=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
. "$root/scripts/setup.sh"

if [ ! -x "$root/build/bin/warpwise" ]; then
  install_packages $build_packages
  configure
  build --target warpwise_cli
elif ! log=$(build --target warpwise_cli 2>&1); then # a rebuild is silent unless it fails
  printf '%s\n' "$log" >&2
  exit 2
fi

if [ $# -eq 0 ]; then
  cd "$root"
  set -- predict examples/saxpy.toml --gpu h100-sxm
fi
exec "$root/build/bin/warpwise" "$@"
