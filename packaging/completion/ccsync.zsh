#compdef ccsync
# Completion of ccsync for zsh. `ccsync __complete` finds the words, and compadd quotes them.

local -a lines described unfinished finished
local line word ret=1
local program=${${(Q)words[1]}/#\~\//$HOME/} typed=${(Q)PREFIX}
[[ -z $compstate[quote] ]] || typed=$PREFIX

lines=("${(@f)$($program __complete "${(@Q)words[2,CURRENT-1]}" "$typed" 2>/dev/null)}")

# What is already settled stays out of the list: "--option=", and a remote path's host and folders.
local settled=''
if [[ $typed == --*=* ]] && compset -P 1 '*='; then
	settled=${typed%%=*}=
elif [[ $lines[1] != files && $typed == *[:/]* ]] && compset -P '*[:/]'; then
	settled=${(M)typed##*[:/]}
fi

for line in "${(@)lines[2,-1]}"; do
	word=${${line%%$'\t'*}#"$settled"}
	if [[ $line == *$'\t'* ]]; then
		described+=("${${word//\\/\\\\}//:/\\:}:${line#*$'\t'}")
	elif [[ $word == *[:/] ]]; then
		unfinished+=("$word")
	else
		finished+=("$word")
	fi
done

(($#described)) && _describe -t values ccsync described && ret=0
(($#unfinished)) && compadd -S '' -a unfinished && ret=0
(($#finished)) && compadd -a finished && ret=0
[[ $lines[1] == files ]] && _files && ret=0
return ret
