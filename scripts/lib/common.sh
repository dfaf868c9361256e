# shellcheck shell=bash
# What every script starts from: strict mode, the checkout's location, and messages.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck disable=SC2034  # The scripts that source this file read it.
deps=$root/.deps

# Messages go to standard error, so that standard output holds only what a sample or test prints.
say() { echo "==> $*" >&2; }

die() {
  echo "error: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the running script and exits, if the argument asks for help.
answer_help() {
  [[ ${1:-} == -h || ${1:-} == --help ]] || return 0
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  exit
}
