/* Each association's fair-share, and its hours against what it was granted. */
#include "core/accounts/books.h"
#include "web/api.h"

/* Adds one page to the books and the figures, and moves the query on. */
static int fetch_page(struct exchange *x, struct books_query *query,
		      struct books *books, struct idmap *figures,
		      struct err *err)
{
	struct books_page *page = x->cluster->call(MSG_LIST_BOOKS, query, err);
	int rc = 0;

	if (!page)
		return -1;
	EACH (const struct entry, entry, &page->entries)
		rc = rc ?: books_restore(books, entry, err);
	EACH (struct figures, f, &page->figures)
		idmap_put(figures, f->assoc, f);
	vec_free(&page->figures);
	query->from = page->next;
	wire_free(books_page_schema, page);
	return rc;
}

static void share_write(struct json *w, const struct assoc *a,
			const struct figures *f)
{
	const struct limit *grant =
		limits_find(&a->limits, L_GrpTRESMins, "cpu");

	json_open(w, NULL, '{');
	json_text(w, "account", a->account);
	json_text(w, "user", a->user);
	json_text(w, "partition", a->partition);
	json_float(w, "fair_share", f->standing.fair_share);
	json_float(w, "cpu_hours_used", MAX(f->used.cpus, 0) / 3600);
	json_bool(w, "limited", grant);
	json_float(w, "cpu_hours_granted",
		   grant ? (double)grant->most / 60 : 0);
	json_close(w, '}');
}

static void shares_write(struct json *w, struct books *books,
			 const struct idmap *figures)
{
	struct vec all = { 0 };

	books_link(books);
	assoc_list_tree(books->root, &all);
	json_open(w, "rows", '[');
	EACH (const struct assoc, a, &all)
		if (idmap_get(figures, a->id))
			share_write(w, a, idmap_get(figures, a->id));
	json_close(w, ']');
	vec_free(&all);
}

int get_shares(struct exchange *x, struct err *err)
{
	struct books_host host = { 0 };
	struct books *books = books_new(&host);
	struct books_query query = { .figures = true };
	struct idmap figures = { 0 };
	int rc;

	do
		rc = fetch_page(x, &query, books, &figures, err);
	while (rc == 0 && query.from);
	if (rc == 0)
		shares_write(&x->json, books, &figures);
	IDMAP_EACH (struct figures, f, &figures)
		wire_free(figures_schema, f);
	idmap_free(&figures);
	books_free(books);
	return rc;
}
