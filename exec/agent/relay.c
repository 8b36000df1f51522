/* Commands on this host reach the controller through the agent, which vouches
 * for who the kernel says they are. With no controller it hangs up on them,
 * and they try again.
 */
#include <unistd.h>

#include "exec/agent/daemon.h"
#include "net/socket.h"

enum { BACKLOG_MAX = 4 * MESSAGE_MAX };

struct command {
	struct daemon *daemon;
	struct conn *conn;
	uint32_t channel, uid;
};

static void command_free(struct command *command)
{
	idmap_del(&command->daemon->commands, command->channel);
	conn_free(command->conn);
	free(command);
}

static void on_closed(void *arg, const char *why UNUSED)
{
	struct command *command = arg;

	conn_send(command->daemon->uplink, MSG_RELAY_CLOSE, command->channel,
		  NULL);
	command_free(command);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct command *command = arg;
	struct daemon *d = command->daemon;

	/* The first two are the agent's own words, and name the user. The last
	 * is for one who evades the pause with ever new connections. */
	if (f->type == MSG_RELAY_OPEN || f->type == MSG_RELAY_CLOSE ||
	    f->len > MESSAGE_MAX || conn_backlog(command->conn) > BACKLOG_MAX ||
	    valve_queued(&d->upward, d->uplink, command->uid) > BACKLOG_MAX)
		on_closed(command, NULL);
	else
		uplink_pass(d,
			    &(struct frame){ f->type, command->channel, f->data,
					     f->len },
			    command->uid, command->conn,
			    &(struct flow){ { command->channel } });
}

void relay_accept(void *arg, int fd)
{
	static const struct conn_handlers handlers = { on_frame, on_closed };
	struct daemon *d = arg;
	struct command *command;
	struct credentials who;
	struct quota *quota;
	struct err err;

	if (!d->agent.connected || unix_peer(fd, &who) < 0 ||
	    !(quota = quota_take(&d->quotas, who.uid, &err))) {
		close(fd);
		return;
	}
	do
		d->last_channel++;
	while (!d->last_channel || idmap_get(&d->commands, d->last_channel));
	command = NEW(struct command);
	*command =
		(struct command){ d, conn_new(d->base, fd, &handlers, command),
				  d->last_channel, who.uid };
	conn_charge(command->conn, quota);
	idmap_put(&d->commands, command->channel, command);
	conn_send(d->uplink, MSG_RELAY_OPEN, command->channel, &who);
}

void relay_deliver(struct daemon *d, const struct frame *f)
{
	struct command *command = idmap_get(&d->commands, f->channel);

	if (command)
		conn_send_frame(command->conn,
				&(struct frame){ f->type, 0, f->data, f->len });
}

void relay_unpause(struct daemon *d, uint32_t channel)
{
	const struct command *command = idmap_get(&d->commands, channel);

	if (command)
		conn_pause(command->conn, false);
}

void relay_close_all(struct daemon *d)
{
	IDMAP_EACH (struct command, command, &d->commands)
		command_free(command);
}
