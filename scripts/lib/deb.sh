# shellcheck shell=bash
# The Debian package.

# Other systems may have dpkg-deb, but no record of which package holds each library.
can_make_deb() { have dpkg-deb && [ -e /etc/debian_version ]; }

# make_deb ARCHIVE_FOLDER VERSION OUT: packs what the archive holds, and prints the package's path.
make_deb() (
  umask 022
  # A tilde sorts a pre-release before its release.
  local from=$1 version=${2/-/\~} tree=$WORK/deb architecture libraries name
  need dpkg-shlibdeps dpkg-dev
  architecture=$(dpkg --print-architecture)
  name=yourl_${version}_$architecture.deb
  lay_out_deb "$from" "$tree"

  install -D -m 755 -t "$tree/DEBIAN" "$ROOT"/deploy/debian/{postinst,prerm,postrm}
  libraries=$(libraries_of "$tree/usr/bin/yourl")
  echo /etc/yourl/yourl.conf >"$tree/DEBIAN/conffiles"
  (cd "$tree" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
  cat >"$tree/DEBIAN/control" <<END
Package: yourl
Version: $version
Architecture: $architecture
Maintainer: The YouRL authors
Installed-Size: $(du -sk "$tree" | cut -f1)
Depends: $libraries, ca-certificates, passwd
Section: web
Priority: optional
Description: URL shortener with a dashboard, click statistics and a REST API
 One server that keeps its links in SQLite, gets its own HTTPS certificates
 and backs itself up.
END

  # Ubuntu's default is zstd, which older Debian releases cannot unpack.
  dpkg-deb --root-owner-group -Z"${DPKG_DEB_COMPRESSOR_TYPE:-xz}" --build "$tree" "$WORK/$name" >/dev/null
  mv "$WORK/$name" "$3"
  echo "$3/$name"
)

# lay_out_deb ARCHIVE_FOLDER TREE
lay_out_deb() {
  local share=$2/usr/share doc=$2/usr/share/doc/yourl
  install -D -m 755 "$1/yourl" "$2/usr/bin/yourl"
  install -D -m 640 "$1/deploy/yourl.conf" "$2/etc/yourl/yourl.conf"
  # The data folder is left to the settings file, over which the unit's environment would win.
  sed -e 's|/usr/local/bin/|/usr/bin/|' -e '/^Environment=YOURL_DATA_DIR=/d' "$1/deploy/yourl.service" |
    install -D -m 644 /dev/stdin "$2/usr/lib/systemd/system/yourl.service"

  install -D -m 644 "$1/completions/yourl.bash" "$share/bash-completion/completions/yourl"
  install -D -m 644 "$1/completions/yourl.fish" "$share/fish/vendor_completions.d/yourl.fish"
  install -D -m 644 "$1/completions/_yourl" "$share/zsh/vendor-completions/_yourl"

  mkdir -p "$doc"
  cp -R "$1"/{README.md,LICENSE-APACHE,LICENSE-MIT,docs,deploy} "$doc"
  # Minimal systems drop every document but this one.
  cat "$1"/{LICENSE-MIT,LICENSE-APACHE,THIRD-PARTY-NOTICES.txt} >"$doc/copyright"
  chmod -R u=rwX,go=rX "$doc"
}

# libraries_of BINARY: prints the packages that it links to, as Depends takes them.
libraries_of() (
  # dpkg-shlibdeps runs only in a source package's folder.
  mkdir -p "$WORK/source/debian" && cd "$WORK/source" && touch debian/control &&
    dpkg-shlibdeps --warnings=0 -O "$1" | sed -n 's/^shlibs:Depends=//p'
)
