# The first process of a command's namespaces: it makes the mounts, runs the command, and reports on descriptor 3.
# Arguments: "closed" or "open" for the network, the folder to run in, a file to remove there or '', then the argv.
# It starts in the command's scratch folder. Closing stdin stops the command, and no process outlives this one.
network=$1 folder=$2 stale=$3
shift 3
# This process may mount, so it runs no program that a command could have put on the user's PATH.
PATH=/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin

{
  mount --all --no-mtab --no-canonicalize --fstab fstab &&
    { [ "$network" = open ] || ip link set lo up; } &&
    exec 4>listing 5<upper &&
    cd root && pivot_root . . && umount --no-mtab --no-canonicalize --lazy . &&
    cd -- "$folder"
} || exit
[ -z "$stale" ] || rm -f -- "$stale" 2>/dev/null

exec 6<&0 7>&2 2>/dev/null
set -m
"$@" </dev/null 2>&7 4>&- 5<&- 6<&- 7>&- &
command=$!
set +m
{
  read -r _ <&6
  trap '' PIPE
  echo stopped >&3
  kill -TERM -1
  sleep 1
  kill -KILL -1
} &
wait $command
status=$? ended=$EPOCHREALTIME
kill -KILL -1
printf 'ended %s\nstatus %s\n' "$ended" $status >&3

# What is now in each folder that was written to. Overlayfs notes some removals where only root could read them.
shopt -s globstar dotglob nullglob
for written in /proc/1/fd/5/**/; do printf '%s\0' "./${written#/proc/1/fd/5/}"*; done >&4
echo listed >&3
[ "$network" = open ] || echo "$(</proc/net/snmp)" >&3
