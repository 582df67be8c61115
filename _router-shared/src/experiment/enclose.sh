# The first process of a trial's namespaces. It starts in the command's scratch folder, and makes the mounts.
# Arguments: "closed" or "open" for the network, the folder to run in, the user and group to be, then the argv.
network=$1 folder=$2 user=$3 group=$4 path=$PATH
shift 4
# This process may mount, so it runs no program that a command could have put on the user's PATH.
PATH=/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin

mount --all --no-mtab --no-canonicalize --fstab fstab &&
  { [ "$network" = open ] || ip link set lo up; } &&
  cd root && pivot_root . . && umount --no-mtab --no-canonicalize --lazy . &&
  cd -- "$folder" || exit
unset OLDPWD
# An arm's own seal can make only the home's subfolders writable. These are thrown away with all else written there.
mkdir -p -- "$HOME"/{.cache,.config,.local,.npm} 2>/dev/null

# In one more user namespace the mounts are locked: the command may add its own, and can take none of these away.
unshare --map-user="$user" --map-group="$group" --mount env -- PATH="$path" "$@"
exit
