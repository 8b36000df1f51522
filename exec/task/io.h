/* exec/task/io.h - what the files that carry the tasks' streams share. */
#pragma once

#include "exec/task/shepherd.h"

/* io.c */
void io_close(struct task *task, int fd);
/* stream_receive(), but a resend waits until there is room for it. */
void io_take(struct shepherd *s, struct stream *stream,
	     const struct segment *segment);

/* input.c */
void input_write(int ours, short what, void *task);
/* Takes the data. `viewer` sent it, or srun if that is zero. */
void input_add(struct shepherd *s, uint64_t viewer, struct task_data *data);

/* files.c: opens the route's file for the task, with its user's rights. */
int file_open(struct task *task, int fd, struct err *err);

/* pty.c: returns our end of a new terminal; `theirs` gets the task's. */
int pty_open(const struct shepherd *s, int *theirs, struct err *err);
void pty_resize(int ours, const struct terminal *size);

/* invite.c */
void invite_if_busy(struct shepherd *s);

/* viewers.c: sattach */
void viewers_receive(struct shepherd *s, const struct segment *segment);
void viewers_show(struct task *task, const struct task_data *output);
void viewers_send_again(struct shepherd *s);
void viewers_tell(struct shepherd *s, enum msg_type type, const void *body);
void viewer_ask_input(struct shepherd *s, uint64_t viewer);
