/* Many requests at once, from many users. */
#include <time.h>
#include <unistd.h>

#include "core/model/options.h"
#include "core/os/file.h"
#include "core/text/words.h"
#include "exec/home.h"
#include "net/socket.h"
#include "test/scale/scale.h"

enum { IN_FLIGHT = 2 * USERS };

double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int connect_as(const char *path, uid_t uid)
{
	struct err err;
	int fd;

	if (seteuid(uid) < 0)
		fatal("cannot become uid %u: %m", uid);
	must(fd = unix_connect(path, &err), &err);
	if (seteuid(0) < 0)
		fatal("cannot become root again: %m");
	return fd;
}

static void take_reply(const struct load *load, uint32_t i, int fd,
		       struct buf *in)
{
	struct refusal refusal = { 0 };
	struct frame f;
	struct err err;

	if (frame_read(fd, in, &f) <= 0)
		fatal("the controller hung up on request %u", i);
	if (f.type != MSG_REPLY) {
		must(wire_get(refusal_schema, &refusal, f.data, f.len, &err),
		     &err);
		fatal("request %u was refused: %s", i, refusal.message);
	}
	if (load->reply)
		load->reply(load->arg, i, &f);
}

void load_send(const char *home, const struct load *load)
{
	char *path = path_in(home, HOME_SOCKET);
	struct buf bytes = { 0 };
	int fds[USERS];

	for (uint32_t i = 0; i < USERS; i++)
		fds[i] = connect_as(path, load->as_root ? 0 : FIRST_UID + i);
	for (uint32_t i = 0; i < load->count + IN_FLIGHT; i++) {
		if (i >= IN_FLIGHT)
			take_reply(load, i - IN_FLIGHT, fds[i % USERS], &bytes);
		if (i >= load->count)
			continue;
		buf_cut(&bytes, 0);
		load->request(load->arg, i, &bytes);
		if (frame_write(fds[i % USERS], &bytes) < 0)
			fatal("cannot send request %u: %m", i);
	}
	for (uint32_t i = 0; i < USERS; i++)
		close(fds[i]);
	buf_free(&bytes);
	free(path);
}

void load_put_job(struct buf *framed, const char *options, const char *script)
{
	static char env[] = "PATH=/usr/local/bin:/usr/bin:/bin\0LANG=C.UTF-8";
	struct job_opts o = {
		.spec = { .name = xstrdup("simulation.sh"),
			  .work_dir = xstrdup("/home/someone/project"),
			  .submit_dir = xstrdup("/home/someone/project"),
			  .submit_host = xstrdup("login1"),
			  .submit_line = xasprintf("sbatch %s simulation.sh",
						   options) }
	};
	struct opts opts = { job_options, &o, SBATCH };
	struct strs words = { 0 };
	struct err err;

	strs_add(&o.spec.argv, "/home/someone/project/simulation.sh");
	must(words_split(options, &words, &err), &err);
	must(opts_parse(&opts, words.v, &err), &err);
	frame_put_message(framed, MSG_SUBMIT, 0,
			  &(struct submission){
				  .request = random_u64(),
				  .spec = &o.spec,
				  .script = { (char *)script, strlen(script) },
				  .env = { env, sizeof env } });
	strs_free(&words);
	job_opts_free(&o);
}
