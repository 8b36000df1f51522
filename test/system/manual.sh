#!/bin/bash
# docs/compatibility.md agrees with the option tables, which --help is made from.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch

page=$tests/../docs/compatibility.md
mapfile -t commands < <("$SLUICE" --help | awk '/^  [a-z]/ { print $1 }')

# documented HEADING: "COMMAND --OPTION" for each pair in that section's table.
documented() {
	awk -F'|' -v heading="## $1" '
		/^## / { inside = $0 == heading }
		inside && /^\| `--/ {
			gsub(/`/, "", $2)
			split($2, options, " ")
			split($3, commands, " ")
			for (c in commands) for (o in options) print commands[c], options[o]
		}' "$page" | sort
}

# listed TITLE: the same from that list in each command's help.
listed() {
	local command
	for command in "${commands[@]}"; do
		sed -n "/^$1:/,/^\$/p" "$command.help" | grep -oE -- '--[A-Za-z0-9-]+' | sed "s/^/$command /"
	done | sort
}

for command in "${commands[@]}"; do
	"$SLUICE" "$command" --help >"$command.help" 2>&1 </dev/null
	check "$command has help" "0 Usage:" "$? $(head -c6 "$command.help")"
done
check "the lists are found" "sbatch --cpu-freq sbatch --bb" \
	"$(listed 'Accepted, with no effect' | grep -x 'sbatch --cpu-freq') $(listed 'Not offered' | grep -x 'sbatch --bb')"
check "options without effect (<: only in the manual, >: only in a table)" '' \
	"$(diff <(documented 'Options that have no effect') <(listed 'Accepted, with no effect') | grep '^[<>]')"
check "refused options" '' "$(diff <(documented 'Options that are refused') <(listed 'Not offered') | grep '^[<>]')"

unknown=$(grep -ohE -- '--[A-Za-z][A-Za-z-]+' "$page" "$tests/../docs/user-guide.md" | sort -u |
	grep -vxFf <(cat ./*.help | grep -oE -- '--[A-Za-z][A-Za-z-]+'; printf '%s\n' --help --version))
check "every option that the guides name exists" '' "$unknown"
