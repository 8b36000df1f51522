-- Machines that are processes on this host, each with a folder in DIR/machines.
local boot = require("sluice.boot")

local M = {
	options = { "^capacity$", "^capacity%..", "^quota$" },
	ignores = {
		"MachineType", "Image", "Project", "Subnet", "Identity", "DiskGB", "PublicAddress", "Binary",
		"CloudInit", "MaxPrice", "MaxDistance", "Mount", "Reservation",
	},
	faults = { capacity = { "has no room" }, quota = { "quota of" } },
}

local function root(order)
	return order.home .. "/machines"
end

local function folder(order, machine)
	return root(order) .. "/" .. machine.name
end

-- Orders take turns, so that none sees a machine that is half made.
local function take_turn(order)
	sluice.make_folder(root(order))
	return sluice.lock(assert(io.open(root(order) .. "/.lock", "w")))
end

function M.check(set)
	for name, value in pairs(set.options) do
		if not value:find("^%d+$") then
			error(("Option=%s must be a number of machines"):format(name), 0)
		end
	end
end

local function read_all(order)
	local machines = {}
	for _, name in ipairs(sluice.list_folder(root(order))) do
		local file <close> = io.open(("%s/%s/machine.json"):format(root(order), name))
		local machine = file and sluice.from_json(file:read("a"))
		if machine then
			machine.name = name
			machine.state = sluice.is_held(folder(order, machine) .. "/machine.pid") and "running" or "stopped"
			table.insert(machines, machine)
		end
	end
	return machines
end

function M.list(order)
	local _ <close> = take_turn(order)
	return read_all(order)
end

local function for_each(machines, command)
	local commands = {}
	for i, machine in ipairs(machines) do
		commands[i] = command(machine)
	end
	for i, outcome in ipairs(sluice.run_all(commands)) do
		machines[i].error = not outcome.ok and outcome.errors or machines[i].error
	end
end

-- hwloc then finds the set's hardware, and knows that it is not this host's.
local function hardware(set)
	local hw = set.hw
	return ("numa:1(memory=%d) pack:%d core:%d pu:%d"):format(
		(set.memory or hw.mem) << 20, hw.sockets, (hw.cpus - 1) // (hw.sockets * hw.threads) + 1, hw.threads)
end

local function switch(order, machines, position)
	for_each(machines, function(machine)
		return {
			sluice.program, "local-machine", position, folder(order, machine),
			env = { HWLOC_SYNTHETIC = hardware(order.set) },
		}
	end)
end

-- Those that fit within the limits of their zone and of the set.
local function admit(order, machines)
	local options, running, total, admitted = order.set.options, {}, 0, {}
	for _, machine in ipairs(read_all(order)) do
		if machine.set == order.set.name and machine.state == "running" then
			local zone = machine.zone or "local"
			running[zone], total = (running[zone] or 0) + 1, total + 1
		end
	end
	for _, machine in ipairs(machines) do
		local zone = machine.zone or order.zone or "local"
		if total >= (tonumber(options.quota) or math.huge) then
			machine.error = ("the quota of %s machines is used up"):format(options.quota)
		elseif (running[zone] or 0) >= (tonumber(options["capacity." .. zone] or options.capacity) or math.huge) then
			machine.error = ("zone %s has no room for another machine"):format(zone)
		else
			running[zone], total = (running[zone] or 0) + 1, total + 1
			table.insert(admitted, machine)
		end
	end
	return admitted
end

function M.create(order, machines)
	local _ <close> = take_turn(order)
	local labels = sluice.to_json({ cluster = order.cluster, set = order.set.name, zone = order.zone })
	machines = admit(order, machines)
	for _, machine in ipairs(machines) do
		local path = folder(order, machine)
		sluice.make_folder(path)
		sluice.write(path .. "/machine.json", labels)
		sluice.write(path .. "/boot.sh", boot.local_script(order, machine, path))
	end
	switch(order, machines, "on")
end

function M.start(order, machines)
	local _ <close> = take_turn(order)
	switch(order, admit(order, machines), "on")
end

function M.stop(order, machines)
	local _ <close> = take_turn(order)
	switch(order, machines, "off")
end

function M.delete(order, machines)
	local _ <close> = take_turn(order)
	switch(order, machines, "off")
	for_each(machines, function(machine)
		return { "rm", "-rf", "--", folder(order, machine) }
	end)
end

return M
