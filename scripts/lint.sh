#!/usr/bin/env bash
# lint.sh BUILD_FOLDER, through `./dev lint`.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo "layers and docs"
python3 -B scripts/check_layers.py
python3 -B scripts/snippets.py --check

echo "clang-format"
files '*.cu' '*.cuh' '*.cpp' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror

echo "ruff and mypy"
[[ -x $build/venv/bin/mypy ]] || { python3 -m venv "$build/venv" && "$build/venv/bin/pip" install -q 'ruff==0.14.*' 'mypy==1.18.*' 'numpy==2.3.*'; }
files '*.py' | xargs -0 "$build/venv/bin/ruff" check -q --no-cache
files '*.py' | xargs -0 "$build/venv/bin/ruff" format -q --no-cache --check
files '*.py' ':!tests' | xargs -0 "$build/venv/bin/mypy" --cache-dir "$build/mypy" --strict --ignore-missing-imports

echo "clang-tidy"
python3 -B scripts/tidy.py "$build"
