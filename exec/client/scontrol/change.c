/* scontrol update, create and delete: finding what the words are about. */
#include <strings.h>

#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

enum verb { UPDATE, CREATE, DELETE, NVERBS };

/* The first row whose key is among the words is meant: a job has a partition
 * and a reservation, and a reservation has a partition. */
static const struct entity {
	const char *key;
	change_fn *run[NVERBS];
} entities[] = {
	{ "JobId", { update_job } },
	{ "StepId", { update_step } },
	{ "ReservationName",
	  { update_reservation, create_reservation, delete_reservation } },
	{ "NodeName", { update_nodes, create_nodes, delete_nodes } },
	{ "PartitionName",
	  { update_partition, create_partition, delete_partition } },
	{ "JobName", { update_named_jobs } },
	{ "Name", { update_named_jobs } },
};

bool key_is(const char *word, const char *key)
{
	return strncasecmp(word, key, MAX(strlen(word), 3)) == 0;
}

static struct pair *pair_new(const char *word)
{
	size_t n = strcspn(word, "=");
	struct pair *pair = NEW(struct pair);

	pair->value = word + n + (word[n] == '=');
	if (n && word[n] && strchr("+-", word[n - 1]))
		pair->sign = word[--n];
	pair->key = xstrndup(word, n);
	return pair;
}

/* The name is written JobId=7, or as two words: job 7. */
static bool read_change(char **words, const char *key, struct change *change)
{
	bool found = false;

	for (; *words; words++) {
		struct pair *pair = pair_new(*words);

		if (!key_is(pair->key, key)) {
			vec_add(&change->pairs, pair);
			continue;
		}
		found = true;
		if (strchr(*words, '='))
			change->name = pair->value;
		else if (words[1] && !strchr(words[1], '='))
			change->name = *++words;
	}
	return found;
}

static int run(struct scontrol *s, char **words, enum verb verb)
{
	struct buf keys = { 0 };

	for (const struct entity *e = entities; e < entities + LEN(entities);
	     e++) {
		struct change change = { 0 };

		if (!e->run[verb])
			continue;
		if (read_change(words, e->key, &change))
			return e->run[verb](s, &change);
		buf_sep(&keys, ", ");
		buf_adds(&keys, e->key);
	}
	fatal("No valid entity given; name it with one of %s", buf_str(&keys));
}

int scontrol_update(struct scontrol *s, char **words)
{
	if (words[0] &&
	    strncasecmp(words[0], "SuspendExc", strlen("SuspendExc")) == 0)
		return update_exclusions(s, words);
	return run(s, words, UPDATE);
}

int scontrol_create(struct scontrol *s, char **words)
{
	return run(s, words, CREATE);
}

int scontrol_delete(struct scontrol *s, char **words)
{
	return run(s, words, DELETE);
}
