# shellcheck shell=bash
# Programs that the tests and the benchmark run on loopback. Installing Debian's packages of them
# would also start a service that listens on every address, so they are only unpacked.

readonly UNPACKED=$CACHE/unpacked
PATH=$PATH:$UNPACKED/usr/bin:$UNPACKED/usr/sbin

# need_server PROGRAM HOMEBREW_FORMULA DEBIAN_PACKAGE...: the first package that has it is used.
need_server() {
  local program=$1 formula=$2 package
  shift 2
  have apt-get || { need "$program" "$1" "$formula" && return; }
  for package; do
    have "$program" || unpack "$package" || true
  done
  have "$program" || unavailable "$program is missing. Install it, then try again."
}

unpack() (
  step "Unpacking $1 into $UNPACKED"
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  mkdir -p "$UNPACKED" && cd "$folder" || exit
  apt-get download -qq "$1" 2>/dev/null ||
    { as_root apt-get update -qq || true; apt-get download -qq "$1"; } >&2 || exit
  dpkg -x ./*.deb "$UNPACKED"
)
