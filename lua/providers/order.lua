-- The rules that hold for every provider: only our own machines are touched, a
-- result says what a fresh list shows, a failed machine is cleared away, and no
-- message has a token in it.
local boot = require("sluice.boot")

local M = {}

local MESSAGE_MAX = 400
local LIST_TRIES = 3

-- The keys of slurm.conf that a module may have no use for.
local optional = {
	MachineType = "machine_type", Image = "image", Project = "project", Subnet = "subnet",
	Identity = "identity", DiskGB = "disk_gigabytes", PublicAddress = "public_address",
	Binary = "binary", CloudInit = "cloud_init", MaxPrice = "max_price",
	MaxDistance = "max_distance",
	Mount = function(set) return set.mounts[1] end,
	Reservation = function(set) return set.reservation.name end,
	ReservationBlock = function(set) return set.reservation.block end,
}

local function has(set, key)
	local member = assert(optional[key], key)
	if type(member) == "function" then
		return member(set)
	end
	return set[member]
end

local function load_module(name)
	local path = ("%s/provider_%s.lua"):format(sluice.folder, name)
	local file <close>, why, code = io.open(path)
	local module
	if file then
		module = assert(loadfile(path, "t"))()
	elseif code ~= 2 then
		error(why, 0)
	elseif package.preload["sluice." .. name] then
		module = require("sluice." .. name)
	end
	if type(module) == "table" and module.list and module.create and module.delete then
		return module
	elseif file then
		error(path .. " must return a table with list, create and delete", 0)
	end
	error(("there is no provider %s: use local, gce or azure, or write %s"):format(name, path), 0)
end

local function matches_any(text, patterns)
	for _, pattern in ipairs(patterns or {}) do
		if text:find(pattern) then
			return true
		end
	end
	return false
end

-- Makes set.options a table by name, and returns the module.
local function prepare(set)
	local module, options = load_module(set.provider), {}
	for _, option in ipairs(set.options) do
		local name, value = option:match("^(.-)=(.*)$")
		options[name] = value
	end
	set.options = options
	return module
end

local function validate(module, set)
	for _, key in ipairs(module.needs or {}) do
		if not has(set, key) then
			error(("the provider %s needs %s"):format(set.provider, key), 0)
		end
	end
	for _, key in ipairs(module.refuses or {}) do
		if has(set, key) then
			error(("the provider %s has no %s"):format(set.provider, key), 0)
		end
	end
	for name in pairs(set.options) do
		if module.options and not matches_any(name, module.options) then
			error(("the provider %s has no Option=%s"):format(set.provider, name), 0)
		end
	end
	if set.deallocate and not (module.stop and module.start) then
		error(("the provider %s cannot stop machines; use OnIdle=delete"):format(set.provider), 0)
	end
	local bytes = #sluice.quote(boot.read(set.startup_script) or "") + #(boot.read(set.cloud_init) or "")
	if bytes > (module.script_kilobytes or math.huge) * 1024 then
		error(("StartupScript and CloudInit are over the limit of %d KB; let them fetch the rest"):format(
			module.script_kilobytes), 0)
	end
	if module.check then
		module.check(set)
	end
end

function M.check(order)
	local set, warnings = order.set, {}
	local module = prepare(set)
	validate(module, set)
	for _, key in ipairs(module.ignores or {}) do
		if has(set, key) then
			table.insert(warnings,
				("node set %s: %s has no effect with the provider %s"):format(set.name, key, set.provider))
		end
	end
	return warnings
end

local function fault_of(module, text)
	for _, kind in ipairs({ "throttled", "quota", "capacity", "exists" }) do
		if matches_any(text, (module.faults or {})[kind]) then
			return kind
		end
	end
	return "other"
end

local function set_fault(module, order, item, why)
	why = tostring(why)
	for _, machine in ipairs(order.machines) do
		if machine.token then
			local token = machine.token:gsub("%p", "%%%0")
			why = why:gsub(token, "(token)")
		end
	end
	item.fault = item.fault or fault_of(module, why)
	item.message = why:gsub("[%s%c]+", " "):match("^ ?(.-) ?$"):sub(1, MESSAGE_MAX)
	return item
end

-- Returns our machines by name, and the names of others'.
local function survey(module, order)
	local ok, found
	for try = 1, LIST_TRIES do
		ok, found = pcall(module.list, order)
		if ok or try == LIST_TRIES or fault_of(module, tostring(found)) ~= "throttled" then
			break
		end
		sluice.sleep(try)
	end
	if not ok then
		error(found, 0)
	end
	local ours, others = {}, {}
	for _, machine in ipairs(found) do
		if machine.cluster == order.cluster and machine.set == order.set.name then
			ours[machine.name] = machine
		else
			others[machine.name] = true
		end
	end
	return ours, others
end

local function list(module, order)
	local result = {}
	for _, machine in pairs((survey(module, order))) do
		table.insert(result, { name = machine.name, zone = machine.zone, state = machine.state })
	end
	table.sort(result, function(a, b) return a.name < b.name end)
	return result
end

-- The states in which each verb has done its work.
local goals = {
	create = { starting = true, running = true },
	start = { starting = true, running = true },
	stop = { stopping = true, stopped = true, gone = true },
	delete = { gone = true },
}

-- Those of the order that the module has to act on.
local function choose(order, ours, others)
	local chosen = {}
	for _, machine in ipairs(order.machines) do
		local found = ours[machine.name]
		machine.state, machine.zone = found and found.state or "gone", found and found.zone
		if order.verb ~= "create" then
			machine.id = found and found.id
			if found and not goals[order.verb][found.state] then
				table.insert(chosen, machine)
			end
		elseif found or others[machine.name] then
			machine.fault = "exists"
			machine.error = found and "it has already been made" or "a machine that is not ours has that name"
		else
			local number = math.tointeger(machine.name:sub(#order.set.prefix + 1)) or 1
			machine.group = order.set.compact and (number - 1) // order.set.group_size + 1 or nil
			table.insert(chosen, machine)
		end
	end
	return chosen
end

local function observe(order, machines, ours)
	local failed = {}
	for _, machine in ipairs(machines) do
		local found = ours[machine.name] or { state = "gone" }
		machine.state, machine.zone, machine.id = found.state, found.zone, found.id
		machine.error = machine.error or found.error
		if order.verb == "create" and machine.error and ours[machine.name] then
			table.insert(failed, machine)
		end
	end
	return failed
end

local function act(module, order)
	if order.verb == "create" then
		validate(module, order.set)
	end
	local chosen = choose(order, survey(module, order))
	if #chosen == 0 then
		return
	end
	local ok, why = pcall(assert(module[order.verb], "the provider cannot do that"), order, chosen)
	for _, machine in ipairs(chosen) do
		machine.state, machine.error = "unknown", machine.error or not ok and why or nil
	end
	local failed = observe(order, chosen, survey(module, order))
	if #failed > 0 then
		pcall(module.delete, order, failed)
		observe(order, failed, survey(module, order))
	end
end

function M.carry_out(order)
	local module = prepare(order.set)
	if order.verb == "list" then
		local ok, found = pcall(list, module, order)
		return ok and found or set_fault(module, order, {}, found)
	end
	local result = {}
	local ok, why = pcall(act, module, order)
	if not ok then
		set_fault(module, order, result, why)
	end
	for i, machine in ipairs(order.machines) do
		result[i] = { name = machine.name, zone = machine.zone, state = machine.state, fault = machine.fault }
		if not ok or machine.fault or not goals[order.verb][machine.state] then
			set_fault(module, order, result[i], not ok and why or machine.error or "it is " .. machine.state)
		end
	end
	return result
end

return M
