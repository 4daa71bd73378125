# shellcheck shell=bash
# ClickHouse for scripts/server, in two ages. Debian's is a real server, from 2018. chDB is the
# current engine with no server, so chdb_http.py stands in for that.

readonly CHDB_VERSION=4.5.1 CHDB_ENGINE_VERSION=26.11.1
readonly CHDB=$CACHE/chdb-$CHDB_VERSION-$CHDB_ENGINE_VERSION

# Each engine is fetched when it is first started, since a machine may have only one of them.
prepare_clickhouse() { need_certificates; }

start_clickhouse() {
  local port=$1 kind=${2-debian} origin=http://127.0.0.1:$1
  case $kind in
  debian) launch_clickhouse "<http_port>$port</http_port>" default '' ;;
  tls)
    origin=https://yourl:secret@127.0.0.1:$port
    launch_clickhouse "<https_port>$port</https_port><openSSL><server>
      <certificateFile>$CERTIFICATES/cert.pem</certificateFile>
      <privateKeyFile>$CERTIFICATES/key.pem</privateKeyFile>
      <verificationMode>none</verificationMode></server></openSSL>" yourl secret
    ;;
  chdb)
    make_once "$CHDB" install_chdb || unavailable "chDB $CHDB_VERSION could not be installed from PyPI."
    launch_server "$CHDB/bin/python" "$ROOT/scripts/lib/chdb_http.py" "$port" "$FOLDER/data"
    ;;
  *) bad_usage "Choose debian, chdb or tls, not '$kind'." ;;
  esac
  wait_until is_listening "$port"
  echo "$origin/yourl"
}

# launch_clickhouse LISTENER USER PASSWORD
launch_clickhouse() {
  (lock "$UNPACKED.lock" && unpack_clickhouse) || exit
  # Its zone is not UTC, which shows up whatever depends on that.
  cat >"$FOLDER/config.xml" <<END
<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>$1
  <path>$FOLDER/data/</path>
  <timezone>Asia/Tokyo</timezone>
  <mark_cache_size>5368709120</mark_cache_size>
  <users_config>users.xml</users_config>
</yandex>
END
  cat >"$FOLDER/users.xml" <<END
<yandex>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
  <users><$2>
    <password>$3</password><networks><ip>127.0.0.1</ip></networks>
    <profile>default</profile><quota>default</quota>
  </$2></users>
</yandex>
END
  cd "$FOLDER" || exit
  launch_server with_unpacked_libraries exec clickhouse-server --config-file="$FOLDER/config.xml"
}

unpack_clickhouse() {
  have apt-get || unavailable "This ClickHouse is Debian's package. Choose chdb instead."
  need_server clickhouse-server clickhouse clickhouse-server
  [[ $(with_unpacked_libraries ldd "$(command -v clickhouse-server)") == *"not found"* ]] || return 0
  local package
  for package in $(apt-get install --simulate --no-install-recommends clickhouse-server | awk '$1 == "Inst" { print $2 }'); do
    unpack "$package" || unavailable "$package, which ClickHouse needs, could not be unpacked."
  done
}

with_unpacked_libraries() {
  local libraries=lib/$HOSTTYPE-linux-gnu
  LD_LIBRARY_PATH=$UNPACKED/usr/lib:$UNPACKED/usr/$libraries:$UNPACKED/$libraries "$@"
}

install_chdb() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || true
  # A session needs neither pandas nor pyarrow, which would more than double the download.
  python3 -m venv "$CHDB" &&
    "$CHDB/bin/pip" install --quiet --no-deps "chdb==$CHDB_VERSION" "chdb-core==$CHDB_ENGINE_VERSION" >&2
}
