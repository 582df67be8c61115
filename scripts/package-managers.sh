#!/usr/bin/env bash
# Installs the package managers that test/dependencies/ runs, away from the PATH. Tests skip those that are missing.
set -euo pipefail
folder=$HOME/.cache/router-trio-managers
mkdir -p "$folder"
# Both kinds of Yarn have a program of one name, so each gets a folder.
for package in pnpm@10 yarn@1 @yarnpkg/cli-dist@4; do
  name=${package%@*}
  npm install --prefix "$folder/${name##*/}" --ignore-scripts --no-audit --no-fund --silent "$package"
done
if ! hash micromamba 2>/dev/null; then
  echo 'micromamba is missing, so uv is not installed'
elif [ ! -x "$folder/uv/bin/uv" ]; then
  micromamba create --yes --quiet --prefix "$folder/uv" --channel conda-forge uv
fi
