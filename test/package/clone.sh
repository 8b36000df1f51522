#!/bin/bash
# A newcomer clones what is committed into a bare system, and follows the README.
# shellcheck source=test/package/lib.bash
. "$(dirname "$0")/lib.bash"
bare_root

# follows USER: runs the README's commands but `make test`, and says which fails first.
follows() {
	local line
	while read -r line; do
		[[ $1 != root ]] || line=${line/ PREFIX=\~\/.local/}
		inside "$1" "cd sluice && $line" >"$root/said" </dev/null || { echo "$line" && tail "$root/said"; return; }
		cat "$root/said" >>"$root/$1.log"
	done < <(sed -n 's/^    //p' "$root/home/ada/sluice/README.md" | grep -v '^make test')
	grep -o 'hello from n[0-9]' "$root/$1.log" | sort | xargs
}

git init -q --bare -b main "$root/srv/sluice.git"
git -C "$source" push -q "$root/srv/sluice.git" HEAD:refs/heads/main
inside root 'apt-get -qq update && apt-get -qq install --no-install-recommends git make' >"$root/log" || cat "$root/log"
inside root 'git config --system safe.directory "*"'
check "it is cloned by URL" '' "$(inside ada 'git clone -q file:///srv/sluice.git')"

rejects "a user without sudo is told what root must install" 'apt-get install --no-install-recommends gcc' inside ada 'make -C sluice demo'
inside root 'git clone -q file:///srv/sluice.git'
check "root follows the README" 'hello from n1 hello from n2' "$(follows root)"
inside root 'sluice up' >"$root/log" || cat "$root/log"
check "and a user's job runs on what root installed" $'ada\nCOMPLETED' "$(inside ada "$job")"
inside root 'sluice down && make -C sluice uninstall' >"$root/log" || cat "$root/log"
check "which is then removed" '' "$(inside root 'find /usr/local -name "*sluice*" -o -lname sluice')"

# The same objects would come of building again.
inside root 'cp -a sluice/build /home/ada/sluice && cd /home/ada/sluice && chown -R ada: build && find build -exec touch -r /root.log {} +'
check "the user follows it too" 'hello from n1 hello from n2' "$(follows ada)"
check "and finds the commands at the next login" /home/ada/.local/bin/sbatch "$(inside ada 'command -v sbatch')"
rejects "but is told that /usr/local needs root" 'Run this as root' inside ada 'make -C sluice install'
