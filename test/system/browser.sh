#!/bin/bash
# The page, in headless Chromium. One server, root's, serves all three users.
# shellcheck source=test/system/web.bash
. "$(dirname "$0")/web.bash"
command -v chromedriver >/dev/null || { echo "skip $suite: it needs chromedriver"; exit 0; }
in_lab
PATIENCE=${PATIENCE:-60}

# What the page's own session is told when it submits, reads the output, cancels and drains.
attempts() {
	js "return Promise.all([['jobs', {script: '#!/bin/sh', partition: 'none'}], ['jobs/$job/output'], ['jobs/$job/cancel', {}], ['nodes/n4/drain', {reason: 'x'}]]
		.map(([path, body]) => fetch('api/v1/' + path, {method: body ? 'POST' : 'GET', body: JSON.stringify(body),
			headers: {'Sluice-Proof': localStorage.proof ?? ''}}).then(reply => reply.status)))"
}

start_browser
serve root
visit "$url"
soon "a stranger is asked to log in" true shows h1 'Log in'
alices=$(as alice sluice web --link "$url")
visit "$alices"
soon "her link logs alice in" true shows '#who' 'alice on'

name='<img src=x onerror=alert(1)>'
click "//nav/a[.='Submit']"
enter "//input[@name='job-name']" "$name"
enter "//input[@name='time']" 3x
enter //textarea $'echo sooner\nuntil [ -e go ]; do sleep 0.1; done\necho "<b>later</b>"\nsleep 600'
press 'Submit job'
soon "a mistake is shown beside its field" true shows '[name=time] + .error' 3x
enter "//input[@name='time']" $'\xee\x80\x83'0$'\xee\x80\x87' # WebDriver's backspace, a zero, and its Enter
soon "the job's name is text" true shows h1 "$name"
soon "its output is shown" true shows .output sooner
touch "$LAB/home/alice/go"
soon "and more arrives, as text" true shows .output '<b>later</b>'
check "nothing became markup" 0 "$(js 'return document.querySelectorAll("main img, pre b").length')"
job=$(squeue -h -o %i)

visit "$url#queue"
soon "the queue has the name as text" true shows tbody "$name"
as bob sbatch -Q -J climate -N4 --exclusive -t 60 --wrap 'sleep 600'
as alice sbatch -Q -J sweep -a 1-9%2 -t 5 --wrap 'test $SLURM_ARRAY_TASK_ID -lt 6 || sleep 600'
soon "an array appears by itself, as a row with its progress" true shows tbody '5 of 9 ended'
enter //input onerror
soon "a search narrows the queue" 1 js 'return document.querySelectorAll("tbody tr").length'
check "and is in the address" '#queue?search=onerror' "$(js 'return location.hash')"
for page in 'timeline .planned climate' 'history tbody sweep' 'usage .pair alice' 'nodes tbody n4' "job/$job .chart asked" 'job/5 .empty no'; do
	read -r page part text <<<"$page"
	visit "$url#$page"
	soon "$page" true shows "$part" "$text"
done

press 'Log out'
soon "logging out" true shows h1 'Log in'
check "a stranger can do none of it" '[401,401,401,401]' "$(attempts)"
visit "$alices"
soon "nor use her link again" true shows .error 'has been used'

enter //input "$(as bob scontrol token)"
press 'Log in'
soon "bob logs in with a token" true shows '#who' 'bob on'
visit "$url#job/$job"
soon "he cannot see her output" true shows .output 'Only alice'
press 'Cancel job'
drive /alert/accept '{}' >/dev/null
soon "or cancel her job" true shows '.error:not(:empty)' ''
visit "$url#node/n4"
soon "or drain a node" true shows main 'Only an administrator'
check "even by asking the server himself" '[400,403,403,403]' "$(attempts)"
check "so both are as they were" "RUNNING " "$(squeue -h -j "$job" -o %T) $(sinfo -hR)"

visit "$(as alice sluice web --link "$url")"
soon "alice is back" true shows '#who' 'alice on'
visit "$url#job/$job"
press 'Cancel job'
drive /alert/accept '{}' >/dev/null
soon "and cancels it" true shows h1 cancelled

visit "$link"
soon "the server's own link is root's" true shows '#who' 'root on'
click "//a[b='n4']"
soon "a node's page is complete, so that nothing moves under a click" true shows 'section:nth-of-type(2) > div > *' ''
enter "//section//input" 'a new disk'
press Drain
soon "an administrator drains a node" true shows h1 drain
visit "$url#overview"
soon "the map has it as drained" true shows '.map .warn' n4
check "there are charts" 2 "$(js 'return document.querySelectorAll(".chart svg").length')"

crash "$SLUICE_DIR/controller.pid"
once "the page says that it is cut off" true shows '#trouble:not([hidden])' 'goes on trying'
sluice up >/dev/null
sbatch -Q -H -J afterwards --wrap true
soon "and comes back by itself" true shows 'main:not(.stale) tbody' afterwards

screen 390 800
scheme dark
soon "it follows a dark scheme" 'rgb(15, 19, 25)' js 'return getComputedStyle(document.body).backgroundColor'
soon "and fits a phone" true js 'return document.documentElement.scrollWidth <= innerWidth && innerWidth == 390'
check "no script failed, and nothing broke the content policy" '' "$(script_errors)"
