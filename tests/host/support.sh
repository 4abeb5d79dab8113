# shellcheck shell=bash disable=SC2034
# For the scripts that preload the host BLAS, which is their first argument.
here=$(realpath -- "$(dirname -- "$0")")
# shellcheck source-path=SCRIPTDIR source=../support/outside.sh
source "$here/../support/outside.sh"

ours=$1
# A sanitizer, if the library has it, must come before the C library to see threads start.
sanitizer=$(ldd "$ours" | awk '/lib[at]san/ { printf "%s", $3 }')
preload=$ours${sanitizer:+:$sanitizer}${LD_PRELOAD:+:$LD_PRELOAD}
cd "$work" || exit
