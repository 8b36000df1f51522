#!/bin/bash
# Bad input gets an error that names the cause, and harms nothing.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

pids() { cat "$SLUICE_DIR"/controller.pid "$SLUICE_DIR"/nodes/*/agent.pid; }
before=$(pids)

rejects "an unknown option" "unrecognized option '--ntask-per-node'; did you mean --ntasks-per-node?" \
	sbatch --ntask-per-node=2 --wrap true
rejects "a bad time" '"soon" is not a time' sbatch -t soon --wrap true
rejects "too many CPUs" 'asks for 5 CPUs on a node, and the most on offer is 4' sbatch -c5 --wrap true
rejects "too much memory" 'asks for 9216M of memory on a node, and the most on offer is 8000M' srun --mem=9G true
rejects "a huge host list" 'more than the limit' sbatch -w 'n[1-99999999999]' --wrap true
{ echo '#!/bin/sh'; head -c 5000000 /dev/zero | tr '\0' '#'; } >large.sh
rejects "a script over the limit" 'larger than the limit of 4194304 bytes' sbatch large.sh
rejects "an endless script" 'larger than the limit' sbatch /dev/zero
printf '#!/bin/sh\n\n#SBATCH --time=later\n' >job.sh
rejects "a bad directive, by its line" 'job.sh:3: Invalid --time' sbatch job.sh
printf 'ClusterName=x\n\nKilWait=3\n' >broken.conf
rejects "a broken configuration" 'broken.conf:3: unknown key KilWait; did you mean KillWait?' sluice config check broken.conf
rejects "which up refuses too" 'broken.conf:3' sluice up --dir fresh --conf broken.conf
check "before it has made anything" '' "$(ls -d fresh 2>/dev/null)"

answers=$(python3 - "$SLUICE_DIR" <<'END'
import random, socket, struct, sys

home, rng = sys.argv[1], random.Random(1)
host, port = open(home + "/controller.address").read().split(":")

def send(family, address, data):
    with socket.socket(family) as s:
        s.connect(address)
        s.sendall(data)
        s.shutdown(socket.SHUT_WR)
        try:
            return s.recv(4096)
        except ConnectionResetError:
            return b""

for _ in range(300):
    noise = rng.randbytes(rng.randrange(200))
    framed = struct.pack(">IHI", len(noise) + 6, rng.choice([*range(1, 40), 200, 201, 202, 301]), 0) + noise
    for data in noise, framed:
        send(socket.AF_UNIX, home + "/socket", data)
        send(socket.AF_UNIX, home + "/nodes/n1/socket", data)
        send(socket.AF_INET, (host, int(port)), data)
print(b"over the limit" in send(socket.AF_UNIX, home + "/socket", b"GET / HTTP/1.0\r\n\r\n"))
END
)
check "garbage on a socket is answered with its cause" True "$answers"
sluice up >/dev/null 2>&1
check "the same daemons still run" "$before" "$(pids)"
check "nothing was queued" '' "$(squeue -h)"
check "and jobs still run" fine "$(srun -Q -N4 echo fine | sort -u)"
