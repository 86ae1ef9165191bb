# shellcheck shell=bash disable=SC2154
# Progress, logs and resumable steps for ./run, which sets $deps and $build.

have() { command -v "$1" >/dev/null; }

say() { echo "run: $*" >&2; }

# fail MESSAGE [STATUS]. The program has statuses 0 to 2, so a failed set-up gives 3.
fail() {
  trap - EXIT
  say "$1"
  exit "${2:-3}"
}

explain_failure() {
  [[ -z ${log:-} ]] || tail -n 25 "$log" >&2
  fail "set-up did not finish${log:+ (see $log)}; run it again to resume"
}

# The lock makes jobs that start together take turns. Some cluster file systems have no locks, and go without.
begin_setup() {
  mkdir -p "$build"
  exec 9>"$build/lock"
  flock 9 2>/dev/null || true
  trap explain_failure EXIT
}

end_setup() {
  trap - EXIT
  exec 9>&-
}

# logged FILE COMMAND... keeps the command's output out of sight unless it fails.
logged() {
  log=$1
  ("${@:2}") >"$log" 2>&1 </dev/null 9>&-
  log=
}

finished() { [[ -f $deps/steps/$1.done ]]; }

# step NAME MESSAGE COMMAND... runs the command unless it has once finished. It must be able to follow a broken try.
step() {
  if finished "$1"; then return; fi
  [[ $deps != *[[:space:]]* ]] || fail "MPI and PETSc cannot live in '$deps'; set CURLEW_DEPS to a path without spaces"
  say "$2"
  mkdir -p "$deps/steps"
  logged "$deps/steps/$1.log" "${@:3}"
  touch "$deps/steps/$1.done"
}
