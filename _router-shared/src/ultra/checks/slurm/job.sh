# The start of every batch script. Below it come `folder`, `keep_bytes` and `supervisor`, and a line for each command.

# Slurm sends these when it cancels, pre-empts or suspends a job. What was measured then must not count.
trap 'exit 75' CONT TERM
trap 'kill $timer 2>/dev/null' EXIT
set -o pipefail

# A login profile defines `module`, and a job reads none. So its first use starts Lmod or Environment Modules.
module() {
  unset -f module ml
  local init options=$-
  set +eu
  for init in "$MODULESHOME/init/bash" /etc/profile.d/*{lmod,modules}*.sh /usr/share/{lmod/lmod,[mM]odules}/init/bash; do
    if [ -r "$init" ]; then . "$init"; fi
    if declare -F module >/dev/null; then break; fi
  done
  case $options in *e*) set -e ;; esac
  case $options in *u*) set -u ;; esac
  module "$@"
}
ml() {
  module --version >/dev/null 2>&1
  ml "$@"
}
export -f module ml

begin() {
  cd "$folder" || exit
  [ ! -e done ] || exit 0
  results=$folder/$SLURM_JOB_ID
  mkdir -p "$results" || exit
}

# Whether $2, a path relative to the folder $1, is there and not reached through a link that leads outside.
is_inside() {
  [[ $(realpath -e -- "$(dirname -- "$1/$2")" 2>/dev/null)/ == "$(realpath -- "$1")"/* ]]
}

# Arguments: index, folder, seconds allowed, file to collect or '', argv.
run() {
  local out=$results/$1 mark=$SLURM_JOB_ID-$1- dir=$2 limit=$3 collect=$4
  shift 4
  cd "$dir" || exit
  if [ -n "$collect" ] && is_inside "$dir" "$collect"; then rm -f -- "$collect"; fi
  # The supervisor stops the command when its stdin closes, which is when this sleep ends.
  exec 7< <(exec sleep "$limit")
  timer=$!
  {
    # A cancelled job stays in the queue until the supervisor has ended every process.
    trap : TERM
    setsid bash --norc -p -c "$supervisor" router-trio "$mark" "$@" <&7 3>"$out.report" 2>&1 >&8 7<&- 8>&- |
      tail -c "$keep_bytes" >"$out.stderr"
  } 8>&1 | tail -c "$keep_bytes" >"$out.stdout" || exit
  kill $timer 2>/dev/null
  timer=
  if [ -f "$collect" ] && [ ! -L "$collect" ] && is_inside "$dir" "$collect"; then
    head -c "$keep_bytes" -- "$collect" >"$out.collected" || exit
  fi
}

# One rename, so that results are seen whole or not at all.
finish() {
  mv -T "$results" "$folder/done"
}
