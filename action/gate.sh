#!/usr/bin/env bash
# The script of action.yml. It runs every gate, writes their reports to the job's summary, and
# exits with the status of the first that did not pass.
set -uo pipefail

summary=${GITHUB_STEP_SUMMARY:-/dev/null}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Appends a heading and standard input to the summary. The indent keeps the text from being markup.
summarise_error() {
  { printf '### envmeter %s\n\n' "$1"; sed 's/^/    /'; echo; } >> "$summary"
}

refuse() {
  echo "Error: $1" >&2
  summarise_error "could not run" <<< "Error: $1"
  exit 2
}

# Prints the name of what to compare with.
base_name() {
  local parents
  mapfile -t parents < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p')
  if [ -n "${INPUT_BASE:-}" ]; then
    echo "$INPUT_BASE"
  elif [ -z "${GITHUB_BASE_REF:-}" ]; then
    return 1
  elif [ "$(git rev-parse HEAD)" = "${GITHUB_SHA:-}" ] && [ "${#parents[@]}" = 2 ]; then
    echo "${parents[0]}" # HEAD is GitHub's trial merge. The branch may have moved on since.
  else
    echo "$GITHUB_BASE_REF"
  fi
}

# Prints the commit of a name, and fetches it if the clone lacks it. A whole clone stays whole.
commit_of() {
  local depth=()
  git rev-parse --quiet --verify --end-of-options "$1^{commit}" && return
  [ "$(git rev-parse --is-shallow-repository)" = true ] && depth=(--depth=1)
  git fetch --quiet --no-tags "${depth[@]}" origin -- "${1#origin/}" &&
    git rev-parse 'FETCH_HEAD^{commit}'
}

read -r -d '' -a gates < <(tr ',A-Z' ' a-z' <<< "${INPUT_GATES:-}")
[ "${#gates[@]}" -gt 0 ] || refuse "Name at least one of the gates check, diff and compare."
[ -n "${INPUT_TARGET:-}" ] || refuse "Give the input 'target', such as my_env:MyEnv."

base=
for gate in "${gates[@]}"; do
  [[ $gate =~ ^(check|diff|compare)$ ]] || refuse "There is no gate '$gate'. Use check, diff or compare."
  own_options=INPUT_${gate^^}_OPTIONS
  xargs -r printf '%s\0' <<< "${INPUT_OPTIONS:-} ${!own_options:-}" > "$folder/$gate.options" ||
    refuse "The input 'options' or '$gate-options' has an open quote."
  if [ "$gate" != check ] && [ -z "$base" ]; then
    name=$(base_name) || refuse "This is no pull request, so give the input 'base'."
    base=$(commit_of "$name") ||
      refuse "The base '$name' could not be fetched from origin. Name a branch, a tag or a whole commit id, or raise the checkout's fetch-depth."
    if [ "$base" = "$(git rev-parse HEAD)" ] && git diff --quiet HEAD; then
      refuse "The base '$name' is the commit that is checked out, so nothing would be compared. After a push, give github.event.before as the base."
    fi
  fi
done

status=0
for gate in "${gates[@]}"; do
  case $gate in
    check) own=() ;;
    diff) own=(--against "$base") ;;
    compare) own=(--against "$base" --gate --threshold "${INPUT_THRESHOLD:-3}") ;;
  esac
  mapfile -d '' options < "$folder/$gate.options"
  report=$folder/$gate.md
  { envmeter "$gate" "${own[@]}" "${options[@]}" -o "$report" -- "$INPUT_TARGET" 2>&1 >&3 |
    tee "$folder/log" >&2; } 3>&1
  result=$?
  if [ -f "$report" ]; then
    { cat "$report"; echo; } >> "$summary"
  else
    sed -n '/^Error: /,$p' "$folder/log" | summarise_error "$gate could not run"
  fi
  [ "$status" != 0 ] || status=$result
done
exit "$status"
