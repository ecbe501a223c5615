#!/usr/bin/env bash
# Sourced by the test scripts, from the project's root.

MAILQUARRY_TEST_HADOOP_CLASSPATH=$(scripts/build-hadoop-harness)
export MAILQUARRY_TEST_HADOOP_CLASSPATH
# A site's own Hadoop settings must not lead the tests to its cluster.
unset HADOOP_CONF_DIR HADOOP_HOME HADOOP_USER_NAME HADOOP_PROXY_USER
unset HADOOP_TOKEN_FILE_LOCATION KRB5_CLIENT_KTNAME

stop_shared_hdfs() {
  kill -KILL "$cluster" 2>/dev/null || true
  wait "$cluster" 2>/dev/null || true
  rm -rf "$cluster_data"
}

# Sets MAILQUARRY_TEST_HDFS, and stops the cluster when the script exits.
start_shared_hdfs() {
  local log=target/hadoop/cluster.log
  cluster_data=$(mktemp -d "$PWD/target/hadoop/cluster.XXXXXX")
  # The cluster exits when its input closes, so it ends even if the script is killed.
  coproc CLUSTER {
    exec java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 \
      -cp "$MAILQUARRY_TEST_HADOOP_CLASSPATH" Cluster "$cluster_data" 2>"$log"
  }
  cluster=$!
  trap stop_shared_hdfs EXIT

  if ! read -r -t 300 MAILQUARRY_TEST_HDFS <&"${CLUSTER[0]}"; then
    cat "$log" >&2
    echo "HDFS did not start" >&2
    exit 1
  fi
  export MAILQUARRY_TEST_HDFS
  echo "HDFS is at $MAILQUARRY_TEST_HDFS" >&2
}
