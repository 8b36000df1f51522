#!/bin/bash
# The page, in headless Chromium. With SHOTS=FOLDER it leaves a picture of each page there.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
command -v chromedriver >/dev/null || { echo "skip $suite: it needs chromedriver"; exit 0; }
in_lab

# drive PATH JSON: one WebDriver command.
driver=http://127.0.0.1:9515 session=
drive() { curl -s --noproxy '*' "$driver/session$session$1" --json "$2" | jq -rc .value; }
js() { drive /execute/sync "$(jq -n --arg script "$1" '{$script, args: []}')"; }
visit() { drive /url "{\"url\": \"$1\"}" >/dev/null; }
shows() { js "return document.querySelector('$1')?.textContent.includes('$2')"; }
element() { drive /element "$(jq -n --arg value "$1" '{using: "xpath", $value}')" | jq -r '.[]'; }
enter() { drive "/element/$(element "$1")/value" "$(jq -n --arg text "$2" '{$text}')" >/dev/null; }
click() { drive "/element/$(element "$1")/click" '{}' >/dev/null; }
press() { click "//button[.='$1']"; }
shot() {
	[[ -z ${SHOTS:-} ]] ||
		curl -s --noproxy '*' "$driver/session$session/screenshot" | jq -r .value | base64 -d >"$SHOTS/$1.png"
}

# serve USER: starts that user's server, and sets `link` and `url`. The lab's end stops it.
serve() {
	as "$1" sluice web >"$1.link" &
	eventually 1 grep -c code= "$1.link"
	link=$(<"$1.link")
	url=${link%#*}
}

HOME=$PWD TMPDIR=$PWD chromedriver --port=9515 >driver.log 2>&1 &
eventually 1 grep -c 'started successfully' driver.log
# The lab runs as root, for whom Chromium has no sandbox.
session=/$(drive '' '{"capabilities": {"alwaysMatch": {"timeouts": {"implicit": 20000}, "goog:chromeOptions": {"args": [
	"--headless", "--no-sandbox", "--disable-gpu", "--disable-quic", "--no-proxy-server", "--disable-background-networking",
	"--disable-component-update", "--disable-sync", "--window-size=1200,900"]}}}}' | jq -r .sessionId)

serve alice
visit "$url"
soon "a stranger is told to log in" true shows '#trouble' 'not logged in'
visit "$link"
soon "the link logs in" true shows '#who' 'alice on'

name='<img src=x onerror=alert(1)>'
click "//nav/a[.='Submit']"
enter "//input[@name='job-name']" "$name"
enter "//input[@name='time']" 3x
enter //textarea $'echo sooner\nuntil [ -e go ]; do sleep 0.1; done\necho "<b>later</b>"\nsleep 600'
press 'Submit job'
soon "a mistake is shown beside its field" true shows '[name=time] + .error' 3x
shot submit
enter "//input[@name='time']" $'\xee\x80\x83'0 # WebDriver's backspace, and a zero
press 'Submit job'
soon "the job's name is text" true shows h1 "$name"
soon "its output is shown" true shows pre sooner
touch go
soon "and more arrives, as text" true shows pre '<b>later</b>'
check "nothing became markup" 0 "$(js 'return document.querySelectorAll("img, pre b").length')"
shot job
job=$(squeue -h -o %i)

as bob sbatch -Q -J train -N2 -c2 -t 50 --wrap 'sleep 600'
as bob sbatch -Q -J climate -N4 --exclusive -t 60 --wrap 'sleep 600'
as alice sbatch -Q -J sweep -a 1-40%3 -t 30 --wrap 'test $SLURM_ARRAY_TASK_ID -lt 16 || sleep 600'
visit "$url#queue"
soon "an array is a row with its progress" true shows tbody '15 of 40 ended'
shot queue
enter '//input' onerror
soon "a search narrows the queue" 1 js 'return document.querySelectorAll("tbody tr").length'
for page in 'timeline .planned climate' 'history tbody sweep' 'usage section+section alice'; do
	read -r page part text <<<"$page"
	visit "$url#$page"
	soon "$page" true shows "$part" "$text"
	shot "$page"
done
alices=$url

serve bob
visit "$link"
soon "another user logs in" true shows '#who' 'bob on'
visit "$url#job/$job"
press 'Cancel job'
drive /alert/accept '{}' >/dev/null
soon "but cannot cancel her job" true shows '.error:not(:empty)' ''
visit "$url#node/n4"
enter //input 'a new disk'
press Drain
soon "or drain a node" true shows '.error:not(:empty)' ''
check "so both are as they were" "RUNNING " "$(squeue -h -j "$job" -o %T) $(sinfo -hR)"

visit "$alices#job/$job"
press 'Cancel job'
drive /alert/accept '{}' >/dev/null
soon "its owner cancels it" true shows h1 cancelled

serve root
visit "$link"
click "//a[b='n4']"
enter //input 'a new disk'
press Drain
soon "an administrator drains a node" true shows dl drain
visit "$url#overview"
soon "the map has it as drained" true shows .out n4
shot overview

drive /goog/cdp/execute '{"cmd": "Emulation.setDeviceMetricsOverride", "params": {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false}}' >/dev/null
drive /goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia", "params": {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}}' >/dev/null
check "the page fits a phone" true "$(js 'return document.documentElement.scrollWidth <= innerWidth && innerWidth == 390')"
shot phone
