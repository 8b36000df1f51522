-- The script that a new machine runs as root. It holds the machine's token.
local M = {}

local quote = sluice.quote

-- A file that slurm.conf names, as a shell can run it; nil for nil.
function M.read(path)
	if not path then
		return nil
	end
	local file <close>, why = io.open(path:find("^/") and path or sluice.folder .. "/" .. path)
	local text
	if file then
		text, why = file:read("a")
	end
	if not text then
		error(("cannot read %s"):format(file and path .. ": " .. why or why), 0)
	end
	return (text:gsub("^\xef\xbb\xbf", ""):gsub("\r\n", "\n"))
end

local HEAD = [[
#!/bin/sh
set -eu
retry() {
	tries=1
	until "$@"; do
		[ $tries -lt 300 ] || return 1
		tries=$((tries + 1))
		sleep 2
	done
}
]]

-- printf is built into the shell, so the token is in no process's arguments.
local JOIN = [[
join() { printf '%%s\n' %s | %s join --dir "$SLUICE_DIR" --name "$SLUICE_NODE" %s -; }
retry join
]]

local SITE = [[
mkdir -p "$SLUICE_DIR"
script=$SLUICE_DIR/startup-script
printf '%%s' %s >"$script"
chmod 700 "$script"
"$script"
]]

local function head(order, machine, folder)
	return HEAD .. ("export SLUICE_DIR=%s SLUICE_NODE=%s SLUICE_SET=%s\n"):format(
		quote(folder), quote(machine.name), quote(order.set.name))
end

local function site_script(set)
	return set.startup_script and SITE:format(quote(M.read(set.startup_script))) or ""
end

local function join(machine, program, address)
	return JOIN:format(quote(machine.token), quote(program), address or quote(machine.address))
end

-- Through fstab, so that they come back when a stopped machine is started.
local MOUNT = [[
mkdir -p %s
grep -qxF %s /etc/fstab || printf '%%s\n' %s >>/etc/fstab
mountpoint -q %s || retry mount %s
]]

local function mounts(set)
	local lines = {}
	for i, m in ipairs(set.mounts) do
		local entry = quote(("%s %s %s %s,_netdev 0 0"):format(m.source, m.target, m.type, m.options))
		local target = quote(m.target)
		lines[i] = MOUNT:format(target, entry, entry, target, target)
	end
	return table.concat(lines)
end

local INSTALLED = "/usr/local/bin/sluice"

-- Returns the lines, and the program's name after them.
local function fetch(set)
	local from = set.binary
	if not from then
		return "command -v sluice || { echo 'the image has no sluice: set Binary' >&2; exit 1; }\n", "sluice"
	end
	local how = from:find("^https?://") and "curl -fsSL -o %s.new %s"
		or from:find("^gs://") and "gcloud storage cp %s %s.new"
		or "cp %s %s.new"
	local lines = { "retry " .. (how:find("^curl") and how:format(INSTALLED, quote(from))
		or how:format(quote(from), INSTALLED)) }
	if set.options.sha256 then
		table.insert(lines, ("echo %s | sha256sum -c"):format(quote(set.options.sha256 .. "  " .. INSTALLED .. ".new")))
	end
	table.insert(lines, ("chmod 755 %s.new\nmv %s.new %s\n"):format(INSTALLED, INSTALLED, INSTALLED))
	return table.concat(lines, "\n"), INSTALLED
end

-- For a machine of its own. The unit that it installs serves later boots.
function M.script(order, machine)
	local getting, program = fetch(order.set)
	return table.concat({
		head(order, machine, "/var/lib/sluice"),
		"export PATH=/usr/local/bin:$PATH\n",
		'[ ! -e "$SLUICE_DIR/installed" ] || exit 0\n',
		mounts(order.set),
		getting,
		-- A job starts as soon as the machine has joined, and needs our srun, not that of the image's Slurm.
		program .. " install --force --no-service\n",
		site_script(order.set),
		join(machine, program),
		program .. ' install --dir "$SLUICE_DIR"\n',
		': >"$SLUICE_DIR/installed"\n',
	})
end

-- For a machine that is only a folder on this host.
function M.local_script(order, machine, folder)
	-- The controller's port on loopback changes when it restarts, so such a machine follows its file.
	local file = order.home .. "/controller.address"
	local follows <close> = not order.set.join_address and io.open(file) or nil
	local link = follows and ('ln -sf %s "$SLUICE_DIR"\n'):format(quote(file)) or ""
	return table.concat({
		head(order, machine, folder),
		('if [ -e "$SLUICE_DIR/joined" ]; then\n%sexec %s up --dir "$SLUICE_DIR"\nfi\n'):format(link, quote(sluice.program)),
		site_script(order.set),
		join(machine, sluice.program, follows and ('"$(cat %s)"'):format(quote(file))),
		link,
	})
end

return M
