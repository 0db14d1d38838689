#!/usr/bin/env bash
# Runs ruff on all Python in the project, and mypy on what is not a test.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(scripts/python-tools.sh)

mapfile -t files < <(git ls-files '*.py' '*.pyi')
"$tools/ruff" check --quiet "${files[@]}"
"$tools/ruff" format --quiet --check "${files[@]}"
mapfile -t files < <(git ls-files '*.py' '*.pyi' ':!*/tests/*' ':!*/test_*')
"$tools/mypy" --config-file crates/python/pyproject.toml "${files[@]}"
