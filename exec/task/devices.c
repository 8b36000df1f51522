/* Keeping a step from the devices of others: by the devices controller in
 * cgroup v1, and by a program that the kernel runs at each open() in v2.
 */
#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "exec/task/cgroup.h"

struct device_number {
	bool block;
	uint32_t major, minor;
};

enum { VERDICT = BPF_REG_0, CONTEXT = BPF_REG_1, TYPE, MAJOR, MINOR };

static void emit(struct buf *program, struct bpf_insn instruction)
{
	buf_add(program, &instruction, sizeof instruction);
}

static void emit_load(struct buf *program, int to, size_t offset)
{
	emit(program, (struct bpf_insn){ BPF_LDX | BPF_MEM | BPF_W, to, CONTEXT,
					 (int16_t)offset });
}

static void emit_skip_unless(struct buf *program, int from, uint32_t value,
			     int16_t skipped)
{
	emit(program,
	     (struct bpf_insn){ BPF_JMP | BPF_JNE | BPF_K, from, .off = skipped,
				.imm = (int32_t)value });
}

static void emit_return(struct buf *program, bool allowed)
{
	emit(program, (struct bpf_insn){ BPF_ALU64 | BPF_MOV | BPF_K, VERDICT,
					 .imm = allowed });
	emit(program, (struct bpf_insn){ BPF_JMP | BPF_EXIT });
}

static void compile(struct buf *program, const struct device_number *devices,
		    uint32_t n)
{
	emit_load(program, TYPE,
		  offsetof(struct bpf_cgroup_dev_ctx, access_type));
	/* The upper half is the kind of access. */
	emit(program, (struct bpf_insn){ BPF_ALU | BPF_AND | BPF_K, TYPE,
					 .imm = UINT16_MAX });
	emit_load(program, MAJOR, offsetof(struct bpf_cgroup_dev_ctx, major));
	emit_load(program, MINOR, offsetof(struct bpf_cgroup_dev_ctx, minor));
	for (const struct device_number *d = devices; d < devices + n; d++) {
		emit_skip_unless(
			program, TYPE,
			d->block ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR, 4);
		emit_skip_unless(program, MAJOR, d->major, 3);
		emit_skip_unless(program, MINOR, d->minor, 2);
		emit_return(program, false);
	}
	emit_return(program, true);
}

static int deny_by_program(const char *cgroup,
			   const struct device_number *devices, uint32_t n,
			   struct err *err)
{
	int dir = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC), loaded,
	    rc = 0;
	struct buf program = { 0 };
	union bpf_attr call;

	compile(&program, devices, n);
	memset(&call, 0, sizeof call);
	call.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	call.insn_cnt = program.len / sizeof(struct bpf_insn);
	call.insns = (uintptr_t)program.p;
	call.license = (uintptr_t) "MIT";
	loaded = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &call, sizeof call);
	memset(&call, 0, sizeof call);
	call.target_fd = dir;
	call.attach_bpf_fd = loaded;
	call.attach_type = BPF_CGROUP_DEVICE;
	call.attach_flags = BPF_F_ALLOW_MULTI;
	if (loaded < 0 ||
	    syscall(SYS_bpf, BPF_PROG_ATTACH, &call, sizeof call) < 0)
		rc = err_set(
			err,
			"cannot keep the step from other jobs' devices: %m; ConstrainDevices=no in cgroup.conf does without");
	if (loaded >= 0)
		close(loaded);
	if (dir >= 0)
		close(dir);
	buf_free(&program);
	return rc;
}

static int deny_by_rules(const char *cgroup,
			 const struct device_number *devices, uint32_t n,
			 struct err *err)
{
	for (const struct device_number *d = devices; d < devices + n; d++)
		if (cgroup_put(cgroup, "devices.deny", "%c %u:%u rwm",
			       d->block ? 'b' : 'c', d->major, d->minor) < 0)
			return err_set(err, "cannot deny a device to %s: %m",
				       cgroup);
	return 0;
}

int devices_deny(const char *cgroup, int version, const struct strs *files,
		 struct err *err)
{
	struct device_number *devices = xcalloc(files->n, sizeof *devices);
	uint32_t n = 0;
	struct stat st;
	int rc;

	EACH (const char, file, files)
		if (stat(file, &st) == 0 &&
		    (S_ISCHR(st.st_mode) || S_ISBLK(st.st_mode)))
			devices[n++] =
				(struct device_number){ S_ISBLK(st.st_mode),
							major(st.st_rdev),
							minor(st.st_rdev) };
	rc = (version == 2 ? deny_by_program : deny_by_rules)(cgroup, devices,
							      n, err);
	free(devices);
	return rc;
}
