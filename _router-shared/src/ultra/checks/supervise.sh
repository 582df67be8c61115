# Runs one program, times it, and ends every process that it started. Needs bash 3.2, and a session of its own.
# Arguments: a mark that no other command has, then the program's argv. The report goes to descriptor 3.
# Closing stdin stops the program, so it also stops when whoever holds the other end is killed.
mark=$1
shift

# Processes that left the program's group: they are still in this session, or still carry the mark.
strays() {
  if [ -e /proc/self/stat ]; then
    grep -hs "^[0-9]* (.*) [^Z] [0-9]* [0-9]* $$ " /proc/[0-9]*/stat | grep -v " $$ $$ " | cut -d ' ' -f 1
    grep -lsF "ROUTER_TRIO_COMMAND=$mark" /proc/[0-9]*/environ | cut -d / -f 3
  else
    ps -axEww -o pid= -o command= | awk "/ROUTER_TRIO_COMMAND[=]$mark/ { print \$1 }"
  fi
}

# SIGTERM first, and SIGKILL from one second on.
end_tree() {
  export PATH=/usr/bin:/bin:$PATH LC_ALL=C
  cd /
  local pause left signal=TERM
  for pause in 0.01 0.04 0.15 0.3 0.5 0.01 0.04 0.15 0.3 1; do
    left=$(strays)
    kill -"$signal" -- "-$pid" $left
    [ "$signal" = KILL ] || signal=0
    [ -n "$left" ] || break
    sleep $pause
    [ $pause != 0.5 ] || signal=KILL
  done
  kill -KILL -- "-$pid"
}

# Real pipes, because /dev/stdout cannot be opened when it is a socket.
exec 4> >(PATH=/usr/bin:/bin:$PATH exec cat 3>&-) 5> >(PATH=/usr/bin:/bin:$PATH exec cat >&2 3>&- 4>&-)
exec 6<&0 >/dev/null 2>&1

TIMEFORMAT='elapsed %3R'
{ time {
  set -m
  started=$EPOCHREALTIME
  ROUTER_TRIO_COMMAND=$mark "$@" </dev/null >&4 2>&5 3>&- 4>&- 5>&- 6<&- &
  pid=$!
  set +m
  trap '' PIPE TERM
  exec 4>&- 5>&-
  { read -r _ <&6; echo stopped >&3; end_tree; } &
  watcher=$!
  wait $pid
  status=$?
  ended=$EPOCHREALTIME
} 2>/dev/null; } 2>&3
echo "clock $started $ended" >&3
echo "status $status" >&3
reported=$?
end_tree
kill -KILL $watcher
exit $reported
