-- Azure, through az and the account that it is logged in to. A zone is
-- LOCATION or LOCATION/NUMBER, and Project is the resource group.
--
-- Each machine is a VM of its own, since those of a uniform scale set share
-- their custom data, and so would share their tokens. Its network interface and
-- its disk come and go with it. All goes through `az rest`, which is alike in
-- every release of az; `az vm` does not start in Debian 12's.
local boot = require("sluice.boot")

local M = {
	needs = { "MachineType", "Image", "Project", "Subnet" },
	refuses = { "MaxDistance", "ReservationBlock" },
	script_kilobytes = 40,
	options = { "^sha256$", "^subscription$", "^admin$", "^ssh%-key$", "^disk%-type$", "^accelerated%-networking$" },
	faults = {
		throttled = { "TooManyRequests", "Too Many Requests", "Throttl" },
		quota = { "QuotaExceeded", "[Qq]uota" },
		capacity = { "AllocationFailed", "Overconstrained", "SkuNotAvailable" },
		exists = { "PreconditionFailed" },
	},
}

local VERSION = "?api-version=2024-07-01"
local SUBSCRIPTION = "/subscriptions/{subscriptionId}" -- az fills it in
local VMS = "/providers/Microsoft.Compute/virtualMachines" .. VERSION
local OPERATION_SECONDS, POLL_SECONDS_MAX, LAGGING_POLLS = 900, 15, 6

local POWER_STATES = {
	starting = "starting", running = "running", stopping = "stopping", deallocating = "stopping",
	deallocated = "stopped",
	stopped = "unknown", -- shut down from within: it is of no use, and is still billed
}

local function az(set, words)
	local command = table.move(words, 1, #words, 3, { "az", "rest" })
	command.env = { AZURE_CORE_COLLECT_TELEMETRY = "0", AZURE_CORE_ONLY_SHOW_ERRORS = "1", AZURE_CORE_OUTPUT = "json" }
	if set.options.subscription then
		table.insert(command, "--subscription=" .. set.options.subscription)
	end
	return command
end

local function ask(set, words)
	local outcome = sluice.run(az(set, words))
	if not outcome.ok then
		error(outcome.errors, 0)
	end
	local value, why = sluice.from_json(outcome.output)
	return value or error("az's answer is not JSON: " .. why, 0)
end

local function get_all(set, url)
	local items = {}
	while url do
		local page = ask(set, { "--method=get", "--url=" .. url })
		table.move(page.value, 1, #page.value, #items + 1, items)
		url = page.nextLink
	end
	return items
end

local function put(id, body, only_if_new)
	return {
		"--method=put", "--url=" .. id .. VERSION, "--body=@" .. sluice.secret(sluice.to_json(body)),
		"--headers", "Content-Type=application/json", only_if_new and "If-None-Match=*",
	}
end

function M.check(set)
	if not set.image:find("^/") and not set.image:find("^[^:]+:[^:]+:[^:]+:[^:]+$") then
		error("Image is PUBLISHER:OFFER:SKU:VERSION, or a resource id", 0)
	elseif not set.subnet:find("/") then
		error("Subnet is NETWORK/SUBNET, or a resource id", 0)
	elseif set.compact and set.reservation.name then
		error("Azure cannot combine a Reservation with Placement=compact", 0)
	end
	for _, zone in ipairs(set.zones) do
		if not zone:find("^%w+$") and not zone:find("^%w+/%d$") then
			error(("%s is not a zone, such as eastus or eastus/1"):format(zone), 0)
		end
	end
	boot.read(set.options["ssh-key"])
end

-- By resource id: the state of its power and of its last operation, and that one's error.
local function statuses(set)
	local all = {}
	for _, vm in ipairs(get_all(set, SUBSCRIPTION .. VMS .. "&statusOnly=true")) do
		local status = {}
		for _, s in ipairs(((vm.properties or {}).instanceView or {}).statuses or {}) do
			status.power = POWER_STATES[s.code:match("^PowerState/(.*)")] or status.power
			status.operation = s.code:match("^ProvisioningState/(%a+)") or status.operation
			status.error = s.code:find("^ProvisioningState/failed") and s.code .. ": " .. (s.message or "") or status.error
		end
		all[vm.id:lower()] = status
	end
	return all
end

local function group_url(set)
	return SUBSCRIPTION .. "/resourceGroups/" .. set.project
end

function M.list(order)
	local vms, machines = get_all(order.set, group_url(order.set) .. VMS), {}
	local all = #vms > 0 and statuses(order.set)
	for i, vm in ipairs(vms) do
		local tags, status, doing = vm.tags or {}, all[vm.id:lower()] or {}, vm.properties.provisioningState
		machines[i] = {
			name = vm.name:lower(), id = vm.id, error = status.error,
			zone = vm.location .. (vm.zones and vm.zones[1] and "/" .. vm.zones[1] or ""),
			state = doing == "Deleting" and "stopping" or status.power or doing == "Creating" and "starting" or "unknown",
			cluster = tags["sluice-cluster"], set = tags["sluice-set"],
		}
	end
	return machines
end

-- Where an order's machines go: the resource group's id, a location and a zone's number.
local function locate(order)
	local group = ask(order.set, { "--method=get", "--url=" .. group_url(order.set) .. "?api-version=2021-04-01" })
	local location, number = (order.zone or group.location):match("^(%w+)/?(%d?)$")
	return { group = group.id, location = location, zones = number ~= "" and { number } or nil }
end

local function resource(group, kind, name)
	return name:find("^/") and name or ("%s/providers/%s/%s"):format(group, kind, name)
end

local function tags(order)
	return { ["sluice-cluster"] = order.cluster, ["sluice-set"] = order.set.name }
end

-- Makes the machine's group, unless this order has. InfiniBand joins only the
-- machines of one availability set, which cannot be in a numbered zone.
local function place(order, where, machine)
	local set = order.set
	local name = ("%s-%s-%s%s-%d"):format(order.cluster, set.name, where.location,
		where.zones and where.zones[1] or "", machine.group)
	local near = { id = resource(where.group, "Microsoft.Compute/proximityPlacementGroups", name) }
	local fabric = not where.zones and not set.spot
		and { id = resource(where.group, "Microsoft.Compute/availabilitySets", name) } or nil
	if not where[name] then
		ask(set, put(near.id, {
			location = where.location, zones = where.zones, tags = tags(order),
			properties = { intent = { vmSizes = { set.machine_type } } },
		}))
		if fabric then
			ask(set, put(fabric.id, {
				location = where.location, tags = tags(order), sku = { name = "Aligned" },
				properties = { platformFaultDomainCount = 1, platformUpdateDomainCount = 1, proximityPlacementGroup = near },
			}))
		end
		where[name] = true
	end
	return near, fabric
end

-- cloud-init takes the site's file and our script as parts of one message, and
-- tells a text/plain part's kind by its first line.
local function custom_data(order, machine)
	local script = boot.script(order, machine)
	if not order.set.cloud_init then
		return script
	end
	local part = "--sluice\nContent-Type: %s; charset=utf-8\nContent-Transfer-Encoding: base64\n"
		.. 'Content-Disposition: attachment; filename="%s"\n\n%s\n'
	return 'Content-Type: multipart/mixed; boundary="sluice"\nMIME-Version: 1.0\n\n'
		.. part:format("text/plain", "site", sluice.base64(boot.read(order.set.cloud_init)))
		.. part:format("text/x-shellscript", "sluice", sluice.base64(script))
		.. "--sluice--\n"
end

-- Azure insists on a way to log in. Without a key it gets a password that nobody keeps.
local function os_profile(order, machine)
	local options = order.set.options
	local admin, key = options.admin or "azureuser", boot.read(options["ssh-key"])
	return {
		computerName = machine.name,
		customData = sluice.base64(custom_data(order, machine)),
		adminUsername = admin,
		adminPassword = not key and "Aa-" .. sluice.random() or nil,
		linuxConfiguration = key and {
			disablePasswordAuthentication = true,
			ssh = { publicKeys = { { path = "/home/" .. admin .. "/.ssh/authorized_keys", keyData = key } } },
		},
	}
end

local function storage_profile(set)
	local publisher, offer, sku, version = set.image:match("^([^:]+):([^:]+):([^:]+):([^:]+)$")
	return {
		imageReference = publisher and { publisher = publisher, offer = offer, sku = sku, version = version }
			or { id = set.image },
		osDisk = {
			createOption = "FromImage", deleteOption = "Delete", diskSizeGB = set.disk_gigabytes,
			managedDisk = { storageAccountType = set.options["disk-type"] or "StandardSSD_LRS" },
		},
	}
end

local function network_profile(set, where, machine)
	local subnet = set.subnet:find("^/") and set.subnet or set.subnet:gsub("/", "/subnets/")
	local address = {
		subnet = { id = resource(where.group, "Microsoft.Network/virtualNetworks", subnet) },
		publicIPAddressConfiguration = set.public_address and {
			name = machine.name, sku = { name = "Standard" },
			properties = { deleteOption = "Delete", publicIPAllocationMethod = "Static" },
		} or nil,
	}
	local interface = {
		primary = true, deleteOption = "Delete",
		enableAcceleratedNetworking = set.options["accelerated-networking"] == "yes",
		ipConfigurations = { { name = "primary", properties = address } },
	}
	return {
		networkApiVersion = "2020-11-01",
		networkInterfaceConfigurations = { { name = machine.name, properties = interface } },
	}
end

-- ReservationProject is the resource group that has it, or SUBSCRIPTION/GROUP.
local function reservation(r, where)
	local subscription, name = (r.project or ""):match("^(.-)/?([^/]*)$")
	local group = not r.project and where.group or ("/subscriptions/%s/resourceGroups/%s"):format(
		subscription ~= "" and subscription or where.group:match("^/[^/]+/([^/]+)"), name)
	return { capacityReservationGroup = { id = resource(group, "Microsoft.Compute/capacityReservationGroups", r.name) } }
end

local function describe(order, where, machine)
	local set = order.set
	local properties = {
		hardwareProfile = { vmSize = set.machine_type },
		osProfile = os_profile(order, machine),
		storageProfile = storage_profile(set),
		networkProfile = network_profile(set, where, machine),
		capacityReservation = set.reservation.name and reservation(set.reservation, where),
	}
	if set.spot then
		properties.priority, properties.evictionPolicy = "Spot", set.deallocate and "Deallocate" or "Delete"
		properties.billingProfile = { maxPrice = set.max_price or -1 }
	end
	if set.compact then
		properties.proximityPlacementGroup, properties.availabilitySet = place(order, where, machine)
	end
	return {
		location = where.location, zones = where.zones, tags = tags(order), properties = properties,
		identity = set.identity and {
			type = "UserAssigned",
			userAssignedIdentities = {
				[resource(where.group, "Microsoft.ManagedIdentity/userAssignedIdentities", set.identity)] = {},
			},
		},
	}
end

-- The list lags behind, so for some time it may lack a machine, or show the end
-- of the operation before ours. `begun` says that ours has been seen.
local function is_settled(status, goal, overdue, begun)
	if not status then
		return goal == "gone" or overdue
	end
	return status.power == goal or status.operation == "failed" and begun
		or (status.operation == "failed" or status.operation == "succeeded") and overdue
end

-- Sends each machine's request, and waits until it has reached the goal or failed.
-- One call asks after all. If that fails, the next may do.
local function send(order, machines, goal, request)
	local commands, waiting = {}, {}
	for i, machine in ipairs(machines) do
		commands[i] = az(order.set, request(machine))
	end
	for i, outcome in ipairs(sluice.run_all(commands)) do
		waiting[machines[i]] = outcome.ok or nil
		machines[i].error = machines[i].error or not outcome.ok and outcome.errors or nil
	end
	local deadline, polls, begun = os.time() + OPERATION_SECONDS, 0, {}
	while next(waiting) and os.time() < deadline do
		sluice.sleep(math.min(1.5 ^ polls, POLL_SECONDS_MAX))
		polls = polls + 1
		local ok, all = pcall(statuses, order.set)
		for machine in pairs(ok and waiting or {}) do
			local status = all[machine.id:lower()]
			begun[machine] = begun[machine] or status and status.operation ~= "failed"
			if is_settled(status, goal, polls > LAGGING_POLLS, begun[machine] or machine.state == "gone") then
				waiting[machine] = nil
			end
		end
	end
end

function M.create(order, machines)
	local where = locate(order)
	send(order, machines, "running", function(machine)
		machine.id = resource(where.group, "Microsoft.Compute/virtualMachines", machine.name)
		return put(machine.id, describe(order, where, machine), true)
	end)
end

local function change(goal, method, suffix)
	return function(order, machines)
		send(order, machines, goal, function(machine)
			return { "--method=" .. method, "--url=" .. machine.id .. suffix }
		end)
	end
end

M.delete = change("gone", "delete", VERSION .. "&forceDeletion=true")
M.stop = change("stopped", "post", "/deallocate" .. VERSION)
M.start = change("running", "post", "/start" .. VERSION)

return M
