#!/usr/bin/env bash
# example.sh COMMAND...: runs the MPI example, then again from the file that it left.
set -euo pipefail
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

"$@" 7 model.unnorm | tee first
grep -qE '^(49|50)\..% of the rows lie about \(-?0\.0., -?0\.0.\)' first
"$@" 7 model.unnorm | tee second
grep -qE "Converged after [01] iterations with $(grep -o 'objective [0-9.]*$' first)" second
