# shellcheck shell=bash
# Bash completion for rt-record and rt-report. Options, views and formats are read from --help, so
# they are always those of the installed release.

# Adds the words on stdin, one a line, that start with the word being completed.
_rtprof_offer() {
    local word
    while IFS= read -r word; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done
    return 0
}

_rtprof_offer_paths() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

# Prints the name of an option's value, as in FILE, or nothing when it needs none.
_rtprof_value_name() {
    local pattern=$'\n +(-., )?'"$1"'(, --[a-z-]+)? ([A-Za-z=]+) '
    [[ $1 =~ ^-[a-z-]+$ && $help =~ $pattern ]] && echo "${BASH_REMATCH[3]}"
}

_rtprof_offer_values() {
    case $1:$(_rtprof_value_name "$1") in
    --format:*) _rtprof_offer < <(sed -n '/^Formats:/,/^A /{/^A /d;s/^Formats://;p}' <<<"$help" |
        grep -o '[a-z-]\+') ;;
    --unwinder:*) _rtprof_offer < <(printf '%s\n' cached libunwind compare) ;;
    --calls:*) _rtprof_offer < <(printf '%s\n' trace cpu memory lines memo no-builtins) ;;
    --by:*) _rtprof_offer < <(printf '%s\n' thread process cpu file) ;;
    --at:*) _rtprof_offer <<<peak ;;
    *:PID) _rtprof_offer < <(cd /proc && printf '%s\n' [0-9]*) ;;
    *:FILE) _rtprof_offer_paths -f ;;
    *:OLD) _rtprof_offer <<<first && _rtprof_offer_paths -f ;;
    *:DIR) _rtprof_offer_paths -d ;;
    esac
}

# Completes an option or its value, and fails when the word is neither. Bash makes "=" a word.
_rtprof_offer_option() {
    local previous=${COMP_WORDS[COMP_CWORD - 1]}
    if [[ $current == = ]]; then
        current=
        _rtprof_offer_values "$previous"
    elif [[ $previous == = ]]; then
        _rtprof_offer_values "${COMP_WORDS[COMP_CWORD - 2]}"
    elif [[ $(_rtprof_value_name "$previous") ]]; then
        _rtprof_offer_values "$previous"
    elif [[ $current == -* ]]; then
        _rtprof_offer < <(sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")
    else
        return 1
    fi
}

# Prints the index of the first word before the cursor that is no option and no option's value.
# Bash also splits words at ":", as in a URL.
_rtprof_first_operand() {
    local index word previous
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]} previous=${COMP_WORDS[index - 1]}
        if [[ $word == -- ]]; then
            echo $((index + 1))
            return
        elif [[ $word != [-=:]* && $previous != [=:] && ! $(_rtprof_value_name "$previous") ]]; then
            echo "$index"
            return
        fi
    done
}

_rtprof_record() {
    local current=${COMP_WORDS[COMP_CWORD]} help program
    help=$("$1" --help 2>/dev/null)
    program=$(_rtprof_first_operand)
    COMPREPLY=()
    if [[ ! $program ]] && _rtprof_offer_option; then
        return
    elif ((${program:=$COMP_CWORD} == COMP_CWORD)); then
        _rtprof_offer_paths -c
    elif declare -F _command_offset >/dev/null; then
        _command_offset "$program"
    else
        _rtprof_offer_paths -f
    fi
}

_rtprof_report() {
    local current=${COMP_WORDS[COMP_CWORD]} help
    help=$("$1" --help 2>/dev/null)
    COMPREPLY=()
    _rtprof_offer_option && return
    [[ $(_rtprof_first_operand) ]] ||
        _rtprof_offer < <(sed -nE '/^Views:/,/^$/s/^  ([a-z]+) .*/\1/p' <<<"$help")
    _rtprof_offer_paths -f -X '!*.msgpack' -o plusdirs
    ((${#COMPREPLY[@]})) || _rtprof_offer_paths -f
}

complete -F _rtprof_record rt-record
complete -F _rtprof_report rt-report
