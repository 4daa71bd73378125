# shellcheck shell=bash
# The servers of scripts/server. Each has two functions: prepare_NAME installs it, and
# start_NAME PORT [ARGUMENT...] launches it with its data in FOLDER, waits, and prints its URL.

readonly MAILPIT_VERSION=1.30.1
readonly MAILPIT=$CACHE/mailpit-$MAILPIT_VERSION
readonly VALKEY_VERSION=9.1.0
readonly VALKEY=$CACHE/valkey-$VALKEY_VERSION
readonly ROTEL_VERSION=0.0.1a15
readonly ROTEL=$CACHE/rotel-$ROTEL_VERSION
readonly CERTIFICATES=$CACHE/test-certificates

prepare_mailpit() {
  make_once "$MAILPIT" conda_install "$MAILPIT" "mailpit=$MAILPIT_VERSION" ||
    unavailable "Mailpit $MAILPIT_VERSION could not be installed from conda-forge. That needs micromamba."
  need_certificates
}

start_mailpit() {
  local port=$1 security=${2-plain} http_port=${3-} login=yourl:secret url
  local tls=(--smtp-tls-cert "$CERTIFICATES/cert.pem" --smtp-tls-key "$CERTIFICATES/key.pem")
  case $security in
    plain) set -- && url=smtp://127.0.0.1:$port ;;
    starttls) set -- "${tls[@]}" --smtp-require-starttls && url="smtp://$login@127.0.0.1:$port?tls=required" ;;
    tls) set -- "${tls[@]}" --smtp-require-tls && url=smtps://$login@127.0.0.1:$port ;;
    *) bad_usage "Choose plain, starttls or tls, not '$security'." ;;
  esac
  [ "$security" = plain ] || export MP_SMTP_AUTH=$login
  [ -n "$http_port" ] || http_port=$(free_ports 1)
  is_port "$http_port" || bad_usage "HTTP_PORT is a number from 1 to 65535, not '$http_port'."
  ! is_listening "$http_port" || fail "Port $http_port is in use."

  launch_server "$MAILPIT/bin/mailpit" --smtp "127.0.0.1:$port" --listen "127.0.0.1:$http_port" \
    --database "$FOLDER/mail.db" --disable-version-check --smtp-disable-rdns "$@"
  wait_until is_listening "$port"
  wait_until is_listening "$http_port"
  echo "$url"
}

prepare_valkey() {
  make_once "$VALKEY" conda_install "$VALKEY" "valkey-server=$VALKEY_VERSION" ||
    unavailable "Valkey $VALKEY_VERSION could not be installed from conda-forge. That needs micromamba."
  need_certificates
}

start_valkey() {
  local port=$1 kind=${2-plain}
  case $kind in
  plain)
    launch_valkey "$port" --port "$port"
    echo "redis://127.0.0.1:$port"
    ;;
  tls)
    launch_valkey "$port" --port 0 --tls-port "$port" --tls-auth-clients no --requirepass secret \
      --tls-cert-file "$CERTIFICATES/cert.pem" --tls-key-file "$CERTIFICATES/key.pem"
    echo "rediss://:secret@127.0.0.1:$port"
    ;;
  cluster) start_valkey_cluster "$port" ;;
  *) bad_usage "Choose plain, tls or cluster, not '$kind'." ;;
  esac
}

start_valkey_cluster() {
  local ports at nodes=()
  read -ra ports <<<"$1 $(free_ports 5)"
  for at in 0 1 2; do
    launch_valkey "${ports[at]}" --port "${ports[at]}" --cluster-enabled yes --cluster-port "${ports[at + 3]}"
    nodes+=("127.0.0.1:${ports[at]}")
  done
  "$VALKEY/bin/valkey-cli" --cluster create "${nodes[@]}" --cluster-yes >&2
  for at in 0 1 2; do
    wait_until is_in_cluster "${ports[at]}"
  done
  echo "redis+cluster://${nodes[0]},${nodes[1]},${nodes[2]}"
}

launch_valkey() {
  mkdir -p "$FOLDER/$1"
  launch_server "$VALKEY/bin/valkey-server" --bind 127.0.0.1 --dir "$FOLDER/$1" --save '' "${@:2}"
  wait_until is_listening "$1"
}

is_in_cluster() { [[ $("$VALKEY/bin/valkey-cli" -p "$1" cluster info) == *cluster_state:ok* ]]; }

# Rotel, since OpenTelemetry's own collector is in no package registry.
prepare_collector() {
  make_once "$ROTEL" install_rotel || unavailable "Rotel $ROTEL_VERSION could not be installed from PyPI."
}

install_rotel() {
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv || true
  python3 -m venv "$ROTEL" &&
    "$ROTEL/bin/pip" install --quiet --no-deps --target "$ROTEL/package" "rotel==$ROTEL_VERSION" >&2
}

start_collector() {
  launch_server "$ROTEL/package/rotel/rotel-agent" start --pid-file "$FOLDER/pid" \
    --otlp-http-endpoint "127.0.0.1:$1" --otlp-grpc-endpoint "127.0.0.1:$(free_ports 1)" \
    --exporter blackhole --debug-log traces --debug-log-verbosity detailed
  wait_until is_listening "$1"
  echo "http://127.0.0.1:$1"
}

prepare_pebble() {
  (lock "$UNPACKED.lock" && need_server pebble pebble pebble) || exit
  have pebble-challtestsrv || unavailable "pebble-challtestsrv is missing. It comes with Pebble."
  need_certificates
}

start_pebble() {
  local port=$1 http_port=${2-} management_port dns_port stub_port spare_port
  read -r management_port dns_port stub_port spare_port <<<"$(free_ports 4)"
  management_port=${3-$management_port}
  is_port "$http_port" || bad_usage "HTTP_PORT is a number from 1 to 65535, not '$http_port'."
  is_port "$management_port" || bad_usage "MANAGEMENT_PORT is a number from 1 to 65535, not '$management_port'."
  ! is_listening "$management_port" || fail "Port $management_port is in use."

  # With this as its DNS, no validation can leave the machine.
  launch_server pebble-challtestsrv -dns01 "127.0.0.1:$dns_port" -management "127.0.0.1:$stub_port" \
    -http01 '' -https01 '' -tlsalpn01 '' -defaultIPv4 127.0.0.1 -defaultIPv6 ''
  wait_until is_listening "$dns_port"

  cat >"$FOLDER/pebble.json" <<END
{"pebble": {
  "listenAddress": "127.0.0.1:$port", "managementListenAddress": "127.0.0.1:$management_port",
  "certificate": "$CERTIFICATES/cert.pem", "privateKey": "$CERTIFICATES/key.pem",
  "httpPort": $http_port, "tlsPort": $spare_port
}}
END
  # By default it sleeps, refuses nonces and skips validations, all at random.
  PEBBLE_VA_NOSLEEP=1 PEBBLE_WFE_NONCEREJECT=0 PEBBLE_AUTHZREUSE=0 \
    launch_server pebble -config "$FOLDER/pebble.json" -dnsserver "127.0.0.1:$dns_port"
  wait_until is_listening "$management_port"
  wait_until is_listening "$port"
  echo "https://127.0.0.1:$port/dir"
}

# They are kept, so that YouRL can be told to trust a server that has not started yet.
need_certificates() {
  make_once "$CERTIFICATES" make_certificates || unavailable "openssl could not make the test certificates."
}

make_certificates() {
  local log new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650)
  mkdir "$CERTIFICATES" && cd "$CERTIFICATES" || return
  # rustls refuses a CA's certificate as a server's own, so there are two.
  log=$("${new[@]}" -subj "/CN=YouRL test CA" -keyout ca.key -out ca.pem 2>&1 &&
    "${new[@]}" -subj /CN=localhost -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem \
      -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1 2>&1) ||
    { say "$log" && return 1; }
  rm ca.key
}

# make_once FOLDER COMMAND...: runs the command that makes FOLDER, unless a run of it has finished.
make_once() (
  made=$1
  shift
  lock "$made.lock" || exit
  [ -e "$made/.complete" ] || { rm -rf "$made" && "$@" && touch "$made/.complete"; }
)

launch_server() {
  "$@" </dev/null >&2 &
  SERVER_PID=$!
  SERVER_PIDS="${SERVER_PIDS-} $!"
}

# wait_until COMMAND...: tries it for as long as the server lives.
wait_until() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    kill -0 "$SERVER_PID" 2>/dev/null || fail "The server stopped before it was ready."
    [ "$SECONDS" -lt "$deadline" ] || fail "The server is not ready after a minute."
    sleep 0.05
  done
}

stop_servers() {
  local pid
  for pid in ${SERVER_PIDS-}; do
    kill "-${STOP_SIGNAL-TERM}" "$pid" 2>/dev/null || true
    wait "$pid" || true
  done
}
