#!/usr/bin/env bash
# scripts/slurm.sh COMMAND…: runs the command with a private single-node Slurm on loopback, and stops Slurm afterwards.
# It needs root, and installs Debian's packages if they are missing. Without root the command runs without Slurm.
set -euo pipefail

if [ "$(id -u)" != 0 ]; then
  echo 'scripts/slurm.sh: not root, so there is no Slurm and its tests will be skipped' >&2
  exec "$@"
fi

PATH=$PATH:/usr/sbin
if ! hash slurmctld slurmd sbatch munged ps modulecmd 2>/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurmctld slurmd slurm-client munge procps \
    environment-modules
fi

dir=$(mktemp -d)
daemons=()
export SLURM_CONF=$dir/slurm.conf

# Whether the command succeeds within 30 seconds.
soon() {
  local deadline=$((SECONDS + 30))
  until "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || return
    sleep 0.1
  done
}
is_idle() { [ "$(sinfo --noheader --partition=main --format=%t)" = idle ]; }
is_empty() { [ -z "$(squeue --noheader)" ]; }

stop() {
  if [ -n "${ROUTER_TRIO_TEST_SLURM-}" ]; then scancel --me && soon is_empty || true; fi
  kill "${daemons[@]}" 2>/dev/null || true
  wait
  rm -rf "$dir"
}
trap stop EXIT

# Slurm listens on the address of the host's name, so each daemon gets a namespace in which that name is localhost.
start() {
  unshare --uts sh -c 'hostname localhost && exec "$@"' - "$@" >"$dir/$1.log" 2>&1 </dev/null &
  daemons+=($!)
}

read -r controller_port node_port < <(node -e '
  const listen = () => new Promise(done => require("net").createServer().unref().listen(0, "127.0.0.1", function () { done(this.address().port) }))
  Promise.all([listen(), listen()]).then(ports => console.log(ports.join(" ")))')

mkdir "$dir/state" "$dir/spool"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 State=UNKNOWN
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=short Nodes=localhost MaxTime=5 State=UP
PartitionName=small Nodes=localhost MaxNodes=0 State=UP
CONF

mungekey --create --keyfile="$dir/munge.key"
start munged --foreground --force --key-file="$dir/munge.key" --socket="$dir/munge.sock" \
  --pid-file="$dir/munged.pid" --seed-file="$dir/munge.seed"
soon test -S "$dir/munge.sock"
start slurmctld -D
start slurmd -D -N localhost
if ! soon is_idle; then
  echo 'scripts/slurm.sh: Slurm did not start' >&2
  tail "$dir"/*.log >&2
  exit 1
fi

# Tests submit jobs only when this is set, and so never to a real cluster.
export ROUTER_TRIO_TEST_SLURM=1
"$@"
