#include "core/text/conffile.h"

#include <errno.h>

#define BLANKS " \t\r\v\f"

struct reader {
	conf_read_fn *read;
	conf_line_fn *each;
	void *arg;
	int depth;
	bool located; /* the error already names a file and line */
};

static int scan_value(const char **p, struct buf *value, struct err *err)
{
	bool quoted = false;

	for (; **p && (quoted || !strchr(BLANKS, **p)); ++*p) {
		if (**p == '"')
			quoted = !quoted;
		else
			buf_addc(value, **p);
	}
	return quoted ? err_set(err, "a \" is not closed") : 0;
}

int conffile_split(const char *text, struct conf_line *line, struct err *err)
{
	for (const char *p = text; *(p += strspn(p, BLANKS));) {
		size_t n = strcspn(p, "=" BLANKS);
		const char *key = p, *next;
		struct buf value = { 0 };
		bool spaced;
		int rc;

		p += n + strspn(p + n, BLANKS);
		if (!n || *p != '=')
			return err_set(
				err,
				"\"%.*s\" is not Key=Value; put quotes around a value that has a space",
				(int)MIN(strcspn(key, BLANKS), 60), key);
		spaced = key + n != p++;
		next = p + strspn(p, BLANKS);
		/* In "A= B=1" the value of A is empty; in "A = b=1" it is not.
		 */
		if (spaced || next[strcspn(next, "=" BLANKS)] != '=')
			p = next;
		rc = scan_value(&p, &value, err);
		strs_give(&line->keys, xstrndup(key, n));
		strs_give(&line->values, buf_take(&value));
		if (rc < 0)
			return -1;
	}
	return 0;
}

/* Appends one line of the file, less its comment; true if it is continued. */
static bool scan_line(const char **p, struct buf *text)
{
	bool comment = false;

	for (; **p && **p != '\n' && (**p != '\r' || (*p)[1] == '\n'); ++*p) {
		if (!comment && **p == '\\' && (*p)[1] == '#') {
			buf_addc(text, *++*p);
		} else if (str_after(*p, "\xc2\xa0") && !comment) {
			buf_addc(text, ' '); /* a web page's no-break space */
			++*p;
		} else if (!(comment |= **p == '#')) {
			buf_addc(text, **p);
		}
	}
	*p += **p != '\0';
	while (text->len && strchr(BLANKS, text->p[text->len - 1]))
		buf_cut(text, text->len - 1);
	if (!text->len || text->p[text->len - 1] != '\\')
		return false;
	buf_cut(text, text->len - 1);
	return **p != '\0';
}

static int read_file(struct reader *r, const char *path, struct err *err);

static int include(struct reader *r, const char *from, const char *name,
		   struct err *err)
{
	const char *slash = strrchr(from, '/');
	struct buf path = { 0 };
	int rc;

	if (r->depth >= CONF_MAX_DEPTH)
		return err_set(err, "Include is nested more than %d deep",
			       CONF_MAX_DEPTH);
	name += strspn(name, BLANKS);
	if (slash && name[*name == '"'] != '/')
		buf_add(&path, from, slash + 1 - from);
	rc = scan_value(&name, &path, err);
	r->depth++;
	if (rc == 0)
		rc = read_file(r, buf_str(&path), err);
	r->depth--;
	buf_free(&path);
	return rc;
}

static int read_line(struct reader *r, const char *text, struct conf_line *line,
		     struct err *err)
{
	int rc;

	text += strspn(text, BLANKS);
	if (strncasecmp(text, "include", 7) == 0 && text[7] &&
	    strchr(BLANKS, text[7]))
		return include(r, line->path, text + 7, err);
	rc = conffile_split(text, line, err);
	if (rc == 0 && line->keys.n)
		rc = r->each(line, r->arg, err);
	strs_free(&line->keys);
	strs_free(&line->values);
	return rc;
}

static int read_file(struct reader *r, const char *path, struct err *err)
{
	struct buf file = { 0 }, text = { 0 };
	int rc = r->read(path, &file, CONF_MAX_BYTES, err);
	const char *p =
		str_after(buf_str(&file), "\xef\xbb\xbf") ?: buf_str(&file);

	if (rc == 0 && strlen(buf_str(&file)) != file.len)
		rc = err_set(err, "%s is not plain text; save it as UTF-8",
			     path);
	for (uint32_t number = 1; rc == 0 && *p; number++) {
		struct conf_line line = { .path = path, .number = number };

		buf_cut(&text, 0);
		while (scan_line(&p, &text))
			number++;
		rc = read_line(r, buf_str(&text), &line, err);
		if (rc < 0 && !r->located) {
			r->located = true;
			err_wrap(err, "%s:%u", path, line.number);
		}
	}
	buf_free(&file);
	buf_free(&text);
	return rc;
}

int conffile_read(const char *path, conf_read_fn *read, conf_line_fn *each,
		  void *arg, struct err *err)
{
	return read_file(
		&(struct reader){ .read = read, .each = each, .arg = arg },
		path, err);
}

int conffile_read_beside(const char *path, const char *name, conf_read_fn *read,
			 conf_line_fn *each, void *arg, struct err *err)
{
	const char *slash = strrchr(path, '/');
	char *beside = xasprintf("%.*s%s", slash ? (int)(slash + 1 - path) : 0,
				 path, name);
	struct buf text = { 0 };
	int rc = 0;

	errno = ENOENT;
	if (read(beside, &text, CONF_MAX_BYTES, err) == 0 || errno != ENOENT)
		rc = conffile_read(beside, read, each, arg, err);
	buf_free(&text);
	free(beside);
	return rc;
}
