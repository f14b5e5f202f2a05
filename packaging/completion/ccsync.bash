# Completion of ccsync for bash 3.2 and later. `ccsync __complete` finds the words; this file splits
# the line and quotes them. They may be names from a cluster, so nothing here expands them.

# Splits $1 into `words`, without their quoting. Sets `quote` to the one that is still open.
_ccsync_split() {
	local i char word='' begun=''
	words=() quote=''
	for ((i = 0; i < ${#1}; i++)); do
		char=${1:i:1}
		if [[ $char == "$quote" ]]; then
			quote=''
		elif [[ $char == \\ && $quote != \' ]]; then
			i=$((i + 1))
			word+=${1:i:1} begun=1
		elif [[ -z $quote && $char == [\'\"] ]]; then
			quote=$char begun=1
		elif [[ -z $quote && $char == [[:space:]] ]]; then
			[[ -z $begun ]] || words+=("$word")
			word='' begun=''
		else
			word+=$char begun=1
		fi
	done
	words+=("$word")
}

# Offers the whole word $1, of which the line already has `kept`.
_ccsync_offer() {
	local rest=${1#"$kept"} end=' '
	[[ $1 != *[/:] ]] || end=''
	if [[ ${COMP_TYPE-} == 63 ]]; then
		# Only a list is shown, so leave out the folders.
		[[ $rest != */?* ]] || rest=${rest#"${rest%/?*}/"}
		end=''
	elif [[ -z $quote ]]; then
		[[ -z $rest ]] || printf -v rest %q "$rest"
		# bash expands a tilde after a colon in some words, and older ones do not quote it.
		rest=${rest/#\~/\\~}
	elif [[ $rest == *[\'\"\\\$\`!]* ]]; then
		return
	else
		# Readline closes the quote, and the space belongs after that.
		[[ -z $end ]] || compopt +o nospace 2>/dev/null
		end=''
	fi
	COMPREPLY+=("$rest$end")
}

_ccsync() {
	local line=${COMP_LINE:0:COMP_POINT} program=${1/#\~\//$HOME/} words quote kept mode word
	COMPREPLY=()

	# Readline replaces only $2, which starts after the word's last colon or equals sign.
	_ccsync_split "${line%"$2"}"
	kept=${words[${#words[@]} - 1]}
	_ccsync_split "$line"

	{
		read -r mode
		while IFS= read -r word; do
			_ccsync_offer "${word%%$'\t'*}"
		done
	} < <("$program" __complete "${words[@]:1}" 2>/dev/null)

	if [[ $mode != files ]]; then
		compopt +o default 2>/dev/null
	elif ((${#COMPREPLY[@]} == 0)); then
		compopt +o nospace 2>/dev/null
	else
		# Readline adds file names by itself only when there is nothing else.
		for word in "${words[${#words[@]} - 1]}"*; do
			[[ ! -d $word ]] || word+=/
			[[ ! -e $word ]] || _ccsync_offer "$word"
		done
	fi
	return 0
}

complete -o default -o nospace -F _ccsync ccsync
