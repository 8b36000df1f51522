#!/usr/bin/python3
"""Stands in for Compute Engine (HTTP) and Azure (HTTPS) on loopback.

    standin.py FOLDER

FOLDER has cert.pem and key.pem. Each request reads FOLDER/limits.json, which has
`capacity` by zone, `quota`, `unreachable` zones and `throttled`, a list of patterns of "METHOD PATH"
to refuse. The body that made each resource is left in FOLDER/made/NAME.json.
Every list has pages of two, and an operation ends only when asked after twice.
"""
import email
import json
import re
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from azure.mgmt.compute.v2022_08_01 import models

FOLDER = Path(sys.argv[1])
GCE = "http://127.0.0.1:8080/compute/v1/projects/proj"
AZURE = "https://localhost:8443"
GROUP = "/subscriptions/sub/resourceGroups/group"
PAGE, POLLS = 2, 2
ROUTES = []


class Refusal(Exception):
    """A status, a code and a message."""


def route(method, pattern):
    def add(handler):
        ROUTES.append((method, re.compile(pattern, re.I), handler))
        return handler
    return add


def limits():
    return json.loads((FOLDER / "limits.json").read_text())


def record(name, body):
    (FOLDER / "made" / f"{name}.json").write_text(json.dumps(body))


def page(items, request):
    start = int(request.query.get("pageToken", 0))
    return items[start:start + PAGE], str(start + PAGE) if start + PAGE < len(items) else None


def has_room(zone, zones_in_use):
    return zones_in_use.count(zone) < limits().get("capacity", {}).get(zone, 99)


# Compute Engine

instances, operations, policies = {}, {}, set()
PROJECT = r"/compute/\w+/projects/proj"
ZONE = PROJECT + r"/zones/([\w-]+)"


def operation(scope, target, finish=None):
    name = f"operation-{len(operations)}"
    operations[name] = {"polls": 0, "finish": finish, "body": {
        "kind": "compute#operation", "name": name, "status": "RUNNING" if finish else "DONE",
        scope.split("s/")[0]: f"{GCE}/{scope}", "targetLink": f"{GCE}/{scope}/{target}",
        "operationType": "delete" if not finish else "insert",
        "selfLink": f"{GCE}/{scope}/operations/{name}"}}
    return operations[name]["body"]


def poll(op):
    op["polls"] += 1
    if op["body"]["status"] != "DONE" and op["polls"] >= POLLS:
        error = op["finish"]()
        op["body"].update({"status": "DONE"}, **({"error": {"errors": [error]}} if error else {}))
    return op["body"]


def instance(name):
    if name not in instances:
        raise Refusal(404, "notFound", f"The resource '{name}' was not found")
    return instances[name]


def power_on(vm, zone):
    if not has_room(zone, [i["zone"].split("/")[-1] for i in instances.values() if i["status"] == "RUNNING"]):
        return {"code": "ZONE_RESOURCE_POOL_EXHAUSTED",
                "message": f"The zone '{zone}' does not have enough resources available to fulfill the request."}
    vm["status"] = "RUNNING"
    return None


@route("POST", ZONE + "/instances")
def insert_instance(request, zone):
    name = request.body["name"]
    if name in instances:
        raise Refusal(409, "alreadyExists", f"The resource '{name}' already exists")
    if len(instances) >= limits().get("quota", 99):
        raise Refusal(403, "quotaExceeded", "Quota 'CPUS' exceeded.  Limit: 24.0 in region us-central1.")
    for policy in request.body.get("resourcePolicies", []):
        if policy.split("/")[-1] not in policies:
            raise Refusal(400, "invalid", f"{policy} was not found")
    record(name, request.body)
    instances[name] = dict(request.body, zone=f"{GCE}/zones/{zone}", status="PROVISIONING",
                           selfLink=f"{GCE}/zones/{zone}/instances/{name}")

    def finish():
        error = power_on(instances[name], zone)
        if error:
            del instances[name]
        return error
    return operation(f"zones/{zone}", f"instances/{name}", finish)


@route("GET", PROJECT + "/aggregated/instances")
def list_instances(request):
    items, token = page(list(instances.values()), request)
    zones = {}
    for vm in items:
        zones.setdefault("zones/" + vm["zone"].split("/")[-1], {"instances": []})["instances"].append(vm)
    for zone in limits().get("unreachable", []):
        zones["zones/" + zone] = {"warning": {"code": "UNREACHABLE", "message": f"{zone} is unreachable"}}
    return {"items": zones, "nextPageToken": token}


@route("GET", ZONE + "/instances")
def list_zone(request, zone):
    if zone in limits().get("unreachable", []):
        raise Refusal(400, "unreachable", f"{zone} is unreachable")
    items, token = page([vm for vm in instances.values() if vm["zone"].endswith(zone)], request)
    return {"items": items, "nextPageToken": token}


@route("POST", r"/batch/compute/\w+")
def batch(request):
    out = ""
    for part in email.message_from_bytes(
            f"Content-Type: {request.headers['Content-Type']}\n\n".encode() + request.raw).get_payload():
        head, _, body = part.get_payload().replace("\r", "").partition("\n\n")
        inner = Request(*head.split()[:2], {}, body.encode())
        body = inner.answer().decode()
        out += (f"--part\r\nContent-Type: application/http\r\nContent-ID: {part['Content-ID']}\r\n\r\n"
                f"HTTP/1.1 {inner.status} X\r\nContent-Type: application/json\r\n\r\n{body}\r\n")
    request.extra = {"Content-Type": "multipart/mixed; boundary=part"}
    return (out + "--part--").encode()


@route("GET", ZONE + "/operations")
def list_operations(request, zone):
    items, token = page([op for op in operations.values() if op["body"].get("zone", "").endswith(zone)], request)
    return {"items": [poll(op) for op in items], "nextPageToken": token}


@route("GET|POST", PROJECT + r"/\w+/[\w-]+/operations/([\w-]+)(?:/wait)?")
def wait_for_operation(_, name):
    return poll(operations[name])


@route("GET", ZONE + r"/instances/([\w-]+)")
def get_instance(_, _zone, name):
    return instance(name)


@route("DELETE", ZONE + r"/instances/([\w-]+)")
def delete_instance(_, zone, name):
    del instances[instance(name)["name"]]
    return operation(f"zones/{zone}", f"instances/{name}")


@route("POST", ZONE + r"/instances/([\w-]+)/(stop|start)")
def switch_instance(_, zone, name, verb):
    vm = instance(name)
    return operation(f"zones/{zone}", f"instances/{name}",
                     lambda: power_on(vm, zone) if verb == "start" else vm.update(status="TERMINATED"))


@route("POST", PROJECT + r"/regions/([\w-]+)/resourcePolicies")
def insert_policy(request, region):
    name = request.body["name"]
    if name in policies:
        raise Refusal(409, "alreadyExists", f"The resource '{name}' already exists")
    policies.add(name)
    record(name, request.body)
    return operation(f"regions/{region}", f"resourcePolicies/{name}", lambda: None)


@route("GET", r"/compute/\w+/projects/[\w-]+(?:/.*)?")
def get_anything_else(request):
    """Projects, zones, machine types, images and policies, which gcloud looks up on its way."""
    return {"name": request.path.split("/")[-1], "selfLink": "http://127.0.0.1:8080" + request.path}


# Azure

vms, groups = {}, set()
COMPUTE = GROUP + "/providers/Microsoft.Compute"


@route("GET", "/adfs/.well-known/openid-configuration")
def describe_login(_):
    return {"authorization_endpoint": AZURE + "/adfs/authorize", "token_endpoint": AZURE + "/adfs/token",
            "issuer": AZURE + "/adfs"}


@route("POST", "/adfs/token")
def log_in(_):
    return {"access_token": "pass", "token_type": "Bearer", "expires_in": 36000}


@route("GET", "/subscriptions")
def list_subscriptions(_):
    return {"value": [{"id": "/subscriptions/sub", "subscriptionId": "sub", "displayName": "sub", "state": "Enabled",
                       "tenantId": "adfs"}]}


@route("GET", GROUP)
def get_group(_):
    return {"id": GROUP, "name": "group", "location": "westus2"}


def check_against_sdk(model, body):
    """Microsoft's own models drop any member that the API does not have."""
    kept = model.deserialize(body).serialize()
    if kept != body:
        raise Refusal(400, "BadRequest", f"the SDK would send {kept}")


@route("PUT", COMPUTE + r"/(proximityPlacementGroups|availabilitySets)/([\w-]+)")
def put_group(request, kind, name):
    check_against_sdk(getattr(models, kind[0].upper() + kind[1:-1]), request.body)
    record(f"{kind}-{name}", request.body)
    groups.add(request.path)
    return dict(request.body, id=request.path)


def zone_of(vm):
    return "/".join([vm["location"]] + vm.get("zones", []))


def allocate(vm):
    if has_room(zone_of(vm), [zone_of(other) for other in vms.values() if other["power"] == "running"]):
        vm.update(power="running", provisioning="succeeded")
    else:
        vm.update(provisioning="failed/ZonalAllocationFailed")


@route("PUT", COMPUTE + r"/virtualMachines/([\w-]+)")
def put_vm(request, name):
    check_against_sdk(models.VirtualMachine, request.body)
    if name in vms and request.headers["If-None-Match"] == "*":
        raise Refusal(412, "PreconditionFailed", "The resource exists.")
    if len(vms) >= limits().get("quota", 99):
        raise Refusal(409, "OperationNotAllowed", "It results in exceeding approved Total Regional Cores quota.")
    for key in "proximityPlacementGroup", "availabilitySet":
        if key in request.body["properties"] and request.body["properties"][key]["id"] not in groups:
            raise Refusal(404, "NotFound", f"no such {key}")
    record(name, request.body)
    vms[name] = dict(request.body, id=request.path, name=name, power=None, provisioning="creating", polls=0,
                     finish=allocate)
    return {"id": request.path, "name": name, "properties": {"provisioningState": "Creating"}}


def azure_page(request, show):
    items, token = page(list(vms.values()), request)
    link = token and f"{AZURE}{request.path}?{urlencode(dict(request.query, pageToken=token))}"
    return {"value": [show(vm) for vm in items], "nextLink": link}


@route("GET", COMPUTE + "/virtualMachines")
def list_vms(request):
    return azure_page(request, lambda vm: dict(
        {key: vm[key] for key in ("id", "name", "location", "zones", "tags") if key in vm},
        properties={"provisioningState": vm["provisioning"].split("/")[0].title()}))


@route("GET", "/subscriptions/sub/providers/Microsoft.Compute/virtualMachines")
def list_statuses(request):
    for vm in [] if "pageToken" in request.query else list(vms.values()):
        vm["polls"] += 1
        if vm["polls"] == POLLS:
            vm["finish"](vm)

    def show(vm):
        codes = ["ProvisioningState/" + vm["provisioning"]] + (["PowerState/" + vm["power"]] if vm["power"] else [])
        return {"id": vm["id"].replace("/group/", "/GROUP/"), "name": vm["name"],
                "properties": {"instanceView": {"statuses": [{"code": code} for code in codes]}}}
    return azure_page(request, show)


@route("DELETE|POST", COMPUTE + r"/virtualMachines/([\w-]+)(?:/(start|deallocate))?")
def change_vm(request, name, verb):
    ends = {"start": allocate, "deallocate": lambda vm: vm.update(power="deallocated", provisioning="succeeded"),
            None: lambda _: vms.pop(name)}
    vms[name].update(provisioning="updating" if verb else "deleting", polls=0, finish=ends[verb])
    request.status = 202
    return b""


class Request:
    def __init__(self, method, url, headers, body):
        self.method, self.headers, self.status, self.extra = method, headers, 200, {}
        self.path, self.query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        self.raw, self.body = body, json.loads(body) if body.startswith(b"{") else None

    def dispatch(self):
        if any(re.search(pattern, f"{self.method} {self.path}") for pattern in limits().get("throttled", [])):
            if self.path.startswith("/compute"):
                raise Refusal(403, "rateLimitExceeded", "Rate Limit Exceeded")
            self.extra = {"Retry-After": "1"}
            raise Refusal(429, "TooManyRequests", "Too many requests have been received.")
        for method, pattern, handler in ROUTES:
            match = re.fullmatch(method, self.method) and pattern.fullmatch(self.path)
            if match:
                return handler(self, *match.groups())
        raise Refusal(404, "notFound", f"the stand-in has no {self.method} {self.path}")

    def answer(self):
        try:
            body = self.dispatch()
        except Refusal as refusal:
            self.status, code, message = refusal.args
            body = {"error": {"code": self.status, "message": message, "errors": [{"reason": code, "message": message}]}
                    if self.path.startswith("/compute") else {"code": code, "message": message}}
        print(self.status, self.method, self.path, self.query, file=sys.stderr, flush=True)
        return body if isinstance(body, bytes) else json.dumps({k: v for k, v in body.items() if v is not None}).encode()


class Handler(BaseHTTPRequestHandler):
    lock = threading.Lock()

    def serve(self):
        request = Request(self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        with self.lock:
            body = request.answer()
        self.send_response(request.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **request.extra}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass


def main():
    plain, secure = (ThreadingHTTPServer(("127.0.0.1", port), Handler) for port in (8080, 8443))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / "cert.pem", FOLDER / "key.pem")
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    threading.Thread(target=secure.serve_forever, daemon=True).start()
    (FOLDER / "made").mkdir()
    plain.serve_forever()


main()
