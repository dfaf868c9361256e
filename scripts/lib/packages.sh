# shellcheck shell=bash
# Installs missing packages with apt or with a conda client.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Installs those of the given Debian packages that are missing.
apt_install() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  has apt-get || die "install your system's equivalents of these Debian packages: ${missing[*]}"
  local advice="as root, run: apt-get update && apt-get install ${missing[*]}"
  if ((EUID != 0)); then
    has sudo || die "packages are missing; $advice"
    as_root=(sudo)
  fi
  say "Installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "Some package lists could not be updated"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null || die "apt failed; $advice"
}

# need PROGRAM [PACKAGE]: installs the Debian package unless the program is on PATH.
need() { has "$1" || apt_install "${2:-$1}"; }

# Prints the conda client on PATH, and fails if there is none.
conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# conda_has PREFIX SPECIFICATION...: whether conda_install has put all of these in the prefix.
conda_has() {
  local record=$1/conda-meta/eagre-requested specification
  for specification in "${@:2}"; do
    grep -qsxF "$specification" "$record" || return
  done
}

# conda_install PREFIX SPECIFICATION...: installs conda-forge packages, and fails if it cannot.
conda_install() {
  local prefix=$1 client
  shift
  conda_has "$prefix" "$@" && return
  client=$(conda_client) || return
  say "Installing from conda-forge into $prefix: $*"
  # This marks the folder as an environment, which `create` refuses to make where other files already are.
  mkdir -p "$prefix/conda-meta" && touch "$prefix/conda-meta/history" || return
  "$client" install --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return
  printf '%s\n' "$@" >>"$prefix/conda-meta/eagre-requested"
}
