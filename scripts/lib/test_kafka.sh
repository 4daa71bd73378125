# shellcheck shell=bash
# Apache Kafka for scripts/server: one node, which is its own controller. With `tls`, the user
# `yourl` has the password `secret`, by PLAIN or either SCRAM.

readonly KAFKA_VERSION=4.4.0
readonly KAFKA=$CACHE/kafka-$KAFKA_VERSION

prepare_kafka() {
  need_java
  make_once "$KAFKA" maven_install "$KAFKA" "org.apache.kafka:kafka_2.13:$KAFKA_VERSION" \
    "org.apache.kafka:kafka-tools:$KAFKA_VERSION" org.slf4j:slf4j-simple:1.7.36 ||
    unavailable "Kafka $KAFKA_VERSION could not be installed from Maven Central."
  need_certificates
}

start_kafka() {
  local port=$1 kind=${2-plain} settings=$FOLDER/server.properties protocol url users=()
  # The quick compiler alone, and no checks of bytecode, shorten the start.
  local java=(java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData
    -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Djava.net.preferIPv4Stack=true
    -Djava.io.tmpdir="$FOLDER" -Dorg.slf4j.simpleLogger.defaultLogLevel=warn -cp "$KAFKA/lib/*")
  case $kind in
  plain) protocol=PLAINTEXT url=kafka://127.0.0.1:$port/clicks ;;
  tls)
    protocol=SASL_SSL url="kafka://yourl:secret@127.0.0.1:$port/clicks?tls=true&ca=$CERTIFICATES/ca.pem"
    users=(--add-scram 'SCRAM-SHA-256=[name=yourl,password=secret]' --add-scram 'SCRAM-SHA-512=[name=yourl,password=secret]')
    ;;
  *) bad_usage "Choose plain or tls, not '$kind'." ;;
  esac
  kafka_settings "$port" "$protocol" >"$settings"
  [ -e "$FOLDER/data/meta.properties" ] ||
    "${java[@]}" kafka.tools.StorageTool format --config "$settings" --cluster-id eW91cmwtdGVzdC1rYWZrYQ \
      ${users[@]+"${users[@]}"} >&2
  # shellcheck disable=SC2034 # For stop_servers. An orderly stop takes seconds, and saves nothing.
  STOP_SIGNAL=KILL
  launch_server "${java[@]}" kafka.Kafka "$settings"
  wait_until is_listening "$port"
  echo "$url"
}

kafka_settings() {
  local port=$1 protocol=$2 controller_port broker_port
  read -r controller_port broker_port <<<"$(free_ports 2)"
  cat <<SETTINGS
node.id=1
process.roles=broker,controller
log.dirs=$FOLDER/data
listeners=CLIENT://127.0.0.1:$port,BROKER://127.0.0.1:$broker_port,CONTROLLER://127.0.0.1:$controller_port
listener.security.protocol.map=CLIENT:$protocol,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT
inter.broker.listener.name=BROKER
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:$controller_port
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=2097152
# A killed node may register again only once its session has run out.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
SETTINGS
  [ "$protocol" = SASL_SSL ] || return 0
  cat "$CERTIFICATES/key.pem" "$CERTIFICATES/cert.pem" >"$FOLDER/keystore.pem"
  cat <<SETTINGS
ssl.keystore.type=PEM
ssl.keystore.location=$FOLDER/keystore.pem
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.client.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_yourl="secret";
listener.name.client.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.client.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
SETTINGS
}
