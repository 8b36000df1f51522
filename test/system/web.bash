# shellcheck shell=bash
# What the tests of `sluice web` share. The lab's end stops the servers and the browser.
# shellcheck source=test/system/lib.bash
. "$(dirname "${BASH_SOURCE[0]}")/lib.bash"

# serve USER [OPTION...]: starts that user's server, and sets `link`, `url` and `token`.
serve() {
	local name=$1.$((++servers))
	as "$1" sluice web --token-file "$name.token" "${@:2}" >"$name.link" &
	eventually 1 grep -c code= "$name.link"
	link=$(<"$name.link") token=$(<"$name.token")
	url=${link%/#*}
}
servers=0

# once WHAT WANTED COMMAND...: as `soon`, for what need not last.
once() { check "$1" '' "$(eventually "${@:2}")"; }

token_of() { as "$1" scontrol token "${@:2}" | sed 's/^SLURM_JWT=//'; }

# These take a route and curl's options.
bare() { curl -s --noproxy '*' "${@:2}" "$url/api/v1/$1"; }
api() { bare "$@" -H "Authorization: Bearer $token"; }
status() { "$@" -o /dev/null -w '%{http_code}'; }

get() { api "$1" | jq -rc "$2"; }
send() { api jobs --data-urlencode "script=$1" "${@:2}"; }

# drive PATH [JSON]: one WebDriver command.
driver=http://127.0.0.1:9515 session=
drive() { curl -s --noproxy '*' "$driver/session$session$1" ${2:+--json "$2"} | jq -rc .value; }
js() { drive /execute/sync "$(jq -n --arg script "$1" '{$script, args: []}')"; }
visit() { drive /url "{\"url\": \"$1\"}" >/dev/null; }
shows() { js "return document.querySelector('$1')?.textContent.includes('$2')"; }
element() { drive /element "$(jq -n --arg value "$1" '{using: "xpath", $value}')" | jq -r '.[]'; }
enter() { drive "/element/$(element "$1")/value" "$(jq -n --arg text "$2" '{$text}')" >/dev/null; }
click() { drive "/element/$(element "$1")/click" '{}' >/dev/null; }
press() { click "//button[.='$1']"; }
devtools() { drive /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}" >/dev/null; }
screen() { devtools Emulation.setDeviceMetricsOverride "{\"width\": $1, \"height\": $2, \"deviceScaleFactor\": 1, \"mobile\": false}"; }
scheme() { devtools Emulation.setEmulatedMedia "{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"$1\"}]}"; }

# The lab runs as root, for whom Chromium has no sandbox.
start_browser() {
	HOME=$PWD TMPDIR=$PWD chromedriver --port=9515 >driver.log 2>&1 &
	eventually 1 grep -c 'started successfully' driver.log
	session=/$(drive '' '{"capabilities": {"alwaysMatch": {"timeouts": {"implicit": 30000},
		"goog:loggingPrefs": {"browser": "SEVERE"}, "goog:chromeOptions": {"args": [
		"--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-quic", "--no-proxy-server", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--window-size=1280,900"]}}}}' | jq -r .sessionId)
}

# Exceptions, and breaches of the content policy, since the last call.
script_errors() { drive /se/log '{"type": "browser"}' | jq -r '.[] | select(.source != "network").message'; }
