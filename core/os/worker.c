#include "core/os/worker.h"

#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/base/list.h"

struct work {
	struct link link;
	work_fn *run, *done;
	void *arg;
};

struct worker {
	pthread_t thread;
	pthread_mutex_t lock; /* guards todo, finished and stopping */
	pthread_cond_t wake;
	struct list todo, finished;
	bool stopping;
	int bell;
	struct event *on_bell;
};

static void *work_loop(void *arg)
{
	struct worker *w = arg;

	for (;;) {
		struct link *link;
		struct work *work;

		pthread_mutex_lock(&w->lock);
		while (!w->todo.first && !w->stopping)
			pthread_cond_wait(&w->wake, &w->lock);
		link = list_shift(&w->todo);
		pthread_mutex_unlock(&w->lock);
		if (!link)
			return NULL;
		work = OWNER(link, struct work, link);
		work->run(work->arg);
		pthread_mutex_lock(&w->lock);
		list_append(&w->finished, link);
		pthread_mutex_unlock(&w->lock);
		eventfd_write(w->bell, 1);
	}
}

static void collect(int fd, short what UNUSED, void *arg)
{
	struct worker *w = arg;
	struct list finished;
	eventfd_t rings;

	eventfd_read(fd, &rings);
	pthread_mutex_lock(&w->lock);
	finished = w->finished;
	w->finished = (struct list){ 0 };
	pthread_mutex_unlock(&w->lock);
	for (struct link *link; (link = list_shift(&finished));) {
		struct work *work = OWNER(link, struct work, link);

		work->done(work->arg);
		free(work);
	}
}

struct worker *worker_new(struct event_base *base)
{
	struct worker *w = NEW(struct worker);
	sigset_t all, before;

	pthread_mutex_init(&w->lock, NULL);
	pthread_cond_init(&w->wake, NULL);
	w->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	w->on_bell = event_new(base, w->bell, EV_READ | EV_PERSIST, collect, w);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (w->bell < 0 || event_add(w->on_bell, NULL) < 0 ||
	    pthread_create(&w->thread, NULL, work_loop, w) != 0)
		abort();
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return w;
}

void worker_add(struct worker *w, work_fn *run, work_fn *done, void *arg)
{
	struct work *work = NEW(struct work);

	*work = (struct work){ .run = run, .done = done, .arg = arg };
	pthread_mutex_lock(&w->lock);
	list_append(&w->todo, &work->link);
	pthread_mutex_unlock(&w->lock);
	pthread_cond_signal(&w->wake);
}

void worker_free(struct worker *w)
{
	if (!w)
		return;
	pthread_mutex_lock(&w->lock);
	w->stopping = true;
	pthread_mutex_unlock(&w->lock);
	pthread_cond_signal(&w->wake);
	pthread_join(w->thread, NULL);
	/* A done() may add more. */
	while (w->finished.first) {
		collect(w->bell, 0, w);
		work_loop(w);
	}
	event_free(w->on_bell);
	close(w->bell);
	free(w);
}
