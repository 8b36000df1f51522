-- Google Compute Engine, through gcloud and the account that it is logged in to.
--
-- Each machine has a request of its own. Those of a bulk request share their
-- metadata, so a job on one could read the token of another that has yet to join.
local boot = require("sluice.boot")

local M = {
	needs = { "MachineType", "Image" },
	refuses = { "MaxPrice" },
	script_kilobytes = 200,
	options = { "^sha256$", "^%-%-." },
	faults = {
		throttled = { "[Rr]ate ?[Ll]imit ?[Ee]xceeded", "RATE_LIMIT_EXCEEDED", "RATE_EXCEEDED", "per minute" },
		quota = { "QUOTA_EXCEEDED", "quotaExceeded", "Quota .*exceeded" },
		capacity = {
			"RESOURCE_POOL_EXHAUSTED", "does not have enough resources", "insufficientCapacity",
			"currently unavailable", "does not have available resources",
		},
		exists = { "ALREADY_EXISTS", "already exists" },
	},
}

local STATES = {
	PENDING = "starting", PROVISIONING = "starting", STAGING = "starting", REPAIRING = "starting",
	RUNNING = "running",
	PENDING_STOP = "stopping", STOPPING = "stopping", SUSPENDING = "stopping",
	STOPPED = "stopped", SUSPENDED = "stopped", TERMINATED = "stopped",
}

-- With one of these, a machine would be made where no list finds it, or not be followed.
local OWN_FLAGS = { "--project", "--zone", "--account", "--configuration", "--format", "--async" }

local DISTANCE_MAX = 3
local OPERATION_SECONDS, POLL_SECONDS_MAX = 900, 15

local function append(list, more)
	return table.move(more, 1, #more, #list + 1, list)
end

local function gcloud(set, words)
	local command = append({ "gcloud" }, words)
	-- By default it only warns of a zone that does not answer, whose machines would seem gone.
	command.env = { CLOUDSDK_COMPUTE_ALLOW_PARTIAL_ERROR = "0", CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK = "1" }
	return append(command, { "--quiet", "--format=json", set.project and "--project=" .. set.project })
end

-- Its error, without the warnings before it.
local function trouble(outcome)
	return not outcome.ok and (outcome.errors:match("ERROR: (.*)") or outcome.errors) or nil
end

local function answer(outcome)
	if not outcome.ok then
		return nil, trouble(outcome)
	end
	local value, why = sluice.from_json(outcome.output)
	return value, why and "gcloud's answer is not JSON: " .. why
end

local function last_part(url)
	return url:match("[^/]*$")
end

function M.check(set)
	if #set.zones == 0 then
		error("the provider gce needs Zones", 0)
	elseif set.max_distance and set.max_distance > DISTANCE_MAX then
		error("MaxDistance is 1, 2 or 3 with the provider gce", 0)
	end
	for _, flag in ipairs(OWN_FLAGS) do
		if set.options[flag] then
			error(("Option=%s is not allowed, as the set could lose track of its machines"):format(flag), 0)
		end
	end
	for _, zone in ipairs(set.zones) do
		if not zone:find("^%l[%w-]*%d%-%w+$") then
			error(("%s is not a zone, such as us-central1-a"):format(zone), 0)
		end
	end
end

local function list_instances(order, zones)
	return answer(sluice.run(gcloud(order.set, {
		"compute", "instances", "list", "--filter=labels.sluice-cluster=" .. order.cluster, zones,
	})))
end

-- In all zones, as the set may have had others. An outage elsewhere must not stop its own.
function M.list(order)
	local instances, why = list_instances(order)
	if not instances then
		instances, why = list_instances(order, "--zones=" .. table.concat(order.set.zones, ","))
	end
	if not instances then
		error(why, 0)
	end
	local machines = {}
	for i, instance in ipairs(instances) do
		local labels = instance.labels or {}
		machines[i] = {
			name = instance.name, zone = last_part(instance.zone), state = STATES[instance.status] or "unknown",
			cluster = labels["sluice-cluster"], set = labels["sluice-set"],
		}
	end
	return machines
end

local function policy_name(order, machine)
	return ("%s-%s-%s%d-%d"):format(
		order.cluster, order.set.name, order.zone:match("%w+$"), order.set.max_distance or DISTANCE_MAX, machine.group)
end

local function make_policies(order, machines)
	local set, made = order.set, {}
	for _, machine in ipairs(machines) do
		local name = policy_name(order, machine)
		if not made[name] then
			local outcome = sluice.run(gcloud(set, append(set.max_distance and { "beta" } or {}, {
				"compute", "resource-policies", "create", "group-placement", name,
				"--region=" .. order.zone:match("^(.*)%-"), "--collocation=collocated",
				set.max_distance and "--max-distance=" .. set.max_distance,
			})))
			if not outcome.ok and not outcome.errors:find("already exists") then
				error(trouble(outcome), 0)
			end
			made[name] = true
		end
	end
end

local function reservation_path(r)
	return (r.project and "projects/" .. r.project .. "/reservations/" or "") .. r.name
		.. (r.block and "/reservationBlocks/" .. r.block or "")
		.. (r.sub_block and "/reservationSubBlocks/" .. r.sub_block or "")
end

-- By name: true for a flag without a value, and false or nil for none.
local function create_flags(order, machine)
	local set, reserved = order.set, order.set.reservation.name
	local family_project, family = set.image:match("^([^/]+)/([^/]+)$")
	local flags = {
		zone = order.zone,
		async = true,
		labels = ("sluice-cluster=%s,sluice-set=%s"):format(order.cluster, set.name),
		["machine-type"] = set.machine_type,
		["image-project"] = family_project,
		["image-family"] = family,
		image = not family and set.image,
		["boot-disk-size"] = set.disk_gigabytes and set.disk_gigabytes .. "GB",
		["threads-per-core"] = set.one_thread and "1",
		subnet = set.subnet,
		["no-address"] = not set.public_address,
		["service-account"] = set.identity,
		scopes = set.identity and "cloud-platform",
		["provisioning-model"] = set.spot and "SPOT",
		["instance-termination-action"] = set.spot and (set.deallocate and "STOP" or "DELETE"),
		["maintenance-policy"] = (set.spot or set.compact or set.hw.gres) and "TERMINATE",
		["reservation-affinity"] = reserved and "specific",
		reservation = reserved and reservation_path(set.reservation),
		-- A reservation brings its own placement.
		["resource-policies"] = set.compact and not reserved and policy_name(order, machine),
		["metadata-from-file"] = "startup-script=" .. sluice.secret(boot.script(order, machine))
			.. (set.cloud_init and ",user-data=" .. sluice.secret(boot.read(set.cloud_init)) or ""),
	}
	for name, value in pairs(set.options) do
		if name == "--labels" or name == "--metadata-from-file" then
			flags[name:sub(3)] = value .. "," .. flags[name:sub(3)]
		elseif name:find("^%-%-") then
			flags[name:sub(3)] = value == "" or value
		end
	end
	return flags
end

local function create_command(order, machine)
	local words = {}
	for name, value in pairs(create_flags(order, machine)) do
		if value then
			table.insert(words, "--" .. name .. (value == true and "" or "=" .. value))
		end
	end
	table.sort(words)
	return gcloud(order.set, append({ "compute", "instances", "create", machine.name }, words))
end

-- Takes a finished operation out of `waiting`, and gives its machine its error.
local function note(operation, waiting)
	local machine = waiting[operation.name]
	if machine and operation.status == "DONE" then
		waiting[operation.name] = nil
		for _, e in ipairs(operation.error and operation.error.errors or {}) do
			machine.error = ("%s%s: %s "):format(machine.error or "", e.code, e.message)
		end
	end
end

-- One call asks after all. If it fails, the next may do.
local function await(order, waiting)
	local deadline, pause = os.time() + OPERATION_SECONDS, 1
	while next(waiting) and os.time() < deadline do
		local names = {}
		for name in pairs(waiting) do
			table.insert(names, name)
		end
		sluice.sleep(pause)
		pause = math.min(pause * 1.5, POLL_SECONDS_MAX)
		for _, operation in ipairs(answer(sluice.run(gcloud(order.set, {
			"compute", "operations", "list", "--zones=" .. order.zone,
			("--filter=name=(%s)"):format(table.concat(names, " ")),
		}))) or {}) do
			note(operation, waiting)
		end
	end
end

function M.create(order, machines)
	local commands, waiting = {}, {}
	order.zone = order.zone or order.set.zones[1]
	if order.set.compact and not order.set.reservation.name then
		make_policies(order, machines)
	end
	for i, machine in ipairs(machines) do
		commands[i] = create_command(order, machine)
	end
	for i, outcome in ipairs(sluice.run_all(commands)) do
		local operations, why = answer(outcome)
		machines[i].error = why
		for _, operation in ipairs(operations or {}) do
			waiting[operation.name] = machines[i]
			note(operation, waiting)
		end
	end
	await(order, waiting)
end

local function by_zone(verb)
	return function(order, machines)
		local commands, zones = {}, {}
		for _, machine in ipairs(machines) do
			if not zones[machine.zone] then
				table.insert(commands, gcloud(order.set, { "compute", "instances", verb, "--zone=" .. machine.zone }))
				zones[machine.zone] = #commands
			end
			table.insert(commands[zones[machine.zone]], machine.name)
		end
		local outcomes = sluice.run_all(commands)
		for _, machine in ipairs(machines) do
			machine.error = machine.error or trouble(outcomes[zones[machine.zone]])
		end
	end
end

M.delete, M.stop, M.start = by_zone("delete"), by_zone("stop"), by_zone("start")

return M
