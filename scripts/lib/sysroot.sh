# shellcheck shell=bash
# Unpacks Debian's packages for another architecture into a folder. It needs no root, and the host's apt is unchanged.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# make_sysroot FOLDER ARCHITECTURE PACKAGE...: fills the folder with the packages and all that they depend on.
make_sysroot() {
  local sysroot=$1 architecture=$2 archive link
  shift 2
  local record=$sysroot/unpacked state=$sysroot/apt
  [[ -f $record && $(<"$record") == "$*" ]] && return
  has apt-get || die "this needs apt, to fetch Debian's $architecture packages"

  say "Unpacking into $sysroot: $*"
  rm -rf "$sysroot"
  mkdir -p "$state"/{lists,archives}/partial
  # With a state of its own, in which nothing is installed, apt fetches every dependency.
  local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::Cache=$state" -o Dir::State::status=/dev/null
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o Acquire::Languages=none)
  "${apt[@]}" update >&2 || say "Some package lists could not be updated"
  "${apt[@]}" install --yes --download-only --no-install-recommends "$@" >&2 ||
    die "apt could not fetch the $architecture packages"
  for archive in "$state"/archives/*.deb; do dpkg-deb --extract "$archive" "$sysroot"; done
  rm -r "$state"

  # An absolute link would lead to the host's file.
  while IFS= read -rd '' link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
  done < <(find "$sysroot" -type l -lname '/*' -print0)
  echo "$*" >"$record"
}
