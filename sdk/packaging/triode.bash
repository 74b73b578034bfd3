# Completion for bash. Commands and options are read from --help, so they cannot go out of date.

_triode() {
  local current=${COMP_WORDS[COMP_CWORD]} words= command=("${COMP_WORDS[1]}")
  [[ $command == plugins && ${COMP_WORDS[2]} =~ ^(new|check)$ ]] && command+=("${COMP_WORDS[2]}")
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help | awk '/^  [a-z]/ { print $1 }' | uniq)"
  elif [[ $current == -* ]]; then
    words=$("$1" help "${command[@]}" 2>/dev/null | grep -oE '^  (-\w+, )?--?[A-Za-z0-9-]+' | tr -d ,)
  elif ((COMP_CWORD == 2)) && [[ $command == plugins ]]; then
    words="new check"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _triode triode
