# shellcheck shell=bash
# A private machine: namespaces in which packages can be installed and ports taken. Its changes and
# its processes end with it.

# shellcheck disable=SC2034 # The scripts that source this file use it.
readonly PRIVATE_MACHINE=(unshare --mount --propagation private --net --pid --mount-proc --kill-child)

# Must be run by the command given to PRIVATE_MACHINE, before that changes anything.
set_up_private_machine() {
  local folder layers
  [ $$ = 1 ] || fail "This is not a private machine."
  # A symbolic link could lead out of the overlays, to real data.
  for folder in /var/{backups,cache,lib,log,lib/dpkg}; do
    [ ! -L "$folder" ] || fail "$folder is a symbolic link."
  done
  # A new /run also hides the sockets of the real systemd.
  mount --no-mtab -t tmpfs -o mode=755 run /run || return
  for folder in /etc /usr /var; do
    layers=/run/layers$folder
    mkdir -p "$layers"/{upper,work} &&
      mount -t overlay -o "lowerdir=$folder,upperdir=$layers/upper,workdir=$layers/work" overlay "$folder" || return
  done
  # A container's policy forbids packages to start or stop services.
  rm -f /usr/sbin/policy-rc.d &&
    mkdir -p /run/systemd/system /run/lock &&
    install -m 755 "$ROOT/scripts/lib/fake-systemctl" /usr/bin/systemctl &&
    ip link set lo up
}
