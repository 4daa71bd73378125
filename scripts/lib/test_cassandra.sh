# shellcheck shell=bash
# Apache Cassandra, for scripts/server.

readonly CASSANDRA_VERSION=5.0.9
readonly CASSANDRA=$CACHE/cassandra-$CASSANDRA_VERSION

prepare_cassandra() {
  need_java
  [[ $(java -version 2>&1) =~ version\ \"(11|17)[.\"] ]] || unavailable "Cassandra $CASSANDRA_VERSION needs Java 11 or 17."
  make_once "$CASSANDRA" maven_install "$CASSANDRA" "org.apache.cassandra:cassandra-all:$CASSANDRA_VERSION" ||
    unavailable "Cassandra $CASSANDRA_VERSION could not be installed from Maven Central."
  need_certificates
}

start_cassandra() {
  local port=$1 kind=${2-plain} node=1 gossip_port login='' parameters='' package options=()
  case $kind in
    plain | tls)
      gossip_port=$(free_ports 1)
      # A node of a cluster must wait, or it takes clients before it knows the others and their schema.
      options=(-Dcassandra.skip_wait_for_gossip_to_settle=0)
      ;;
    node)
      [[ ${3-} == [123] ]] || bad_usage "The node is 1, 2 or 3, not '${3-}'."
      node=$3 gossip_port=$((port + 1))
      ;;
    *) bad_usage "Choose plain, tls or node, not '$kind'." ;;
  esac
  [ -e "$FOLDER/cassandra.yaml" ] || cassandra_settings "$kind" "$node" "$port" "$gossip_port" >"$FOLDER/cassandra.yaml"
  echo '<configuration><appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%date %level %logger{0} %msg%n</pattern></encoder></appender>
    <root level="WARN"><appender-ref ref="out"/></root></configuration>' >"$FOLDER/logback.xml"

  for package in java.base/{java.io,java.nio,java.lang,java.lang.reflect,java.lang.module,java.util} \
    java.base/{java.util.concurrent,java.util.concurrent.atomic,sun.nio.ch} \
    java.base/jdk.internal.{loader,math,misc,module,ref,reflect,util.jar} \
    java.management/com.sun.jmx.remote.security java.rmi/sun.rmi.{registry,server} java.sql/java.sql \
    jdk.management/com.sun.management.internal; do
    options+=(--add-opens "$package=ALL-UNNAMED")
  done
  launch_server java -Xms512m -Xmx1500m -XX:+UseParallelGC -Djdk.attach.allowAttachSelf=true "${options[@]}" \
    -javaagent:"$(echo "$CASSANDRA"/lib/jamm-*.jar)" -Dlogback.configurationFile="$FOLDER/logback.xml" \
    -Dcassandra.config="file://$FOLDER/cassandra.yaml" -Dcassandra.storagedir="$FOLDER" \
    -Dcassandra.triggers_dir="$FOLDER" -Dcassandra-foreground=yes -Dcassandra.ring_delay_ms=1000 \
    -Dcassandra.superuser_setup_delay_ms=0 -Dcassandra.shutdown_announce_in_ms=0 \
    -cp "$CASSANDRA/lib/*" org.apache.cassandra.service.CassandraDaemon
  wait_until is_listening "$port" "127.0.0.$node"
  [ "$kind" != tls ] || login=cassandra:cassandra@ parameters='?tls=true'
  echo "cassandra://${login}127.0.0.$node:$port/yourl$parameters"
}

cassandra_settings() {
  local kind=$1 node=$2 port=$3 gossip_port=$4
  cat <<END
listen_address: 127.0.0.$node
rpc_address: 127.0.0.$node
native_transport_port: $port
storage_port: $gossip_port
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters: [{seeds: "127.0.0.1:$gossip_port"}]
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
num_tokens: 4
auto_bootstrap: false
paxos_variant: v2
commitlog_sync: batch
commitlog_total_space: 1024MiB
auto_snapshot: false
END
  [ "$kind" = tls ] || return 0
  openssl pkcs12 -export -in "$CERTIFICATES/cert.pem" -inkey "$CERTIFICATES/key.pem" \
    -passout pass:secret -out "$FOLDER/keystore.p12"
  cat <<END
authenticator: PasswordAuthenticator
client_encryption_options:
  {enabled: true, optional: false, store_type: PKCS12, keystore: "$FOLDER/keystore.p12", keystore_password: secret}
END
}
