/* The page's files, compiled in. */
#include "web/server.h"

#include "core/base/embed.h"

#define MODULES(F) \
	F(app) \
	F(api) \
	F(chart) \
	F(dom) \
	F(format) \
	F(job) \
	F(jobs) \
	F(live) \
	F(login) \
	F(map) \
	F(node) \
	F(output) \
	F(overview) \
	F(submit) \
	F(timeline) \
	F(usage)

#define EMBED_PAGE(symbol, name) EMBED_FILE(symbol, "web/page/" name);

EMBED_PAGE(page_html, "index.html")
EMBED_PAGE(page_css, "style.css")
EMBED_PAGE(page_icon, "icon.svg")
#define F(name) EMBED_PAGE(page_##name##_js, #name ".js")
MODULES(F)
#undef F

static const struct {
	const char *path, *media, *text;
} files[] = { { "/", "text/html; charset=utf-8", page_html },
	      { "/style.css", "text/css; charset=utf-8", page_css },
	      { "/icon.svg", "image/svg+xml", page_icon },
#define F(name) \
	{ "/" #name ".js", "text/javascript; charset=utf-8", page_##name##_js },
	      MODULES(F)
#undef F
};

const char *page_file(const char *path, const char **media)
{
	for (size_t i = 0; i < LEN(files); i++) {
		if (str_eq(path, files[i].path)) {
			*media = files[i].media;
			return files[i].text;
		}
	}
	return NULL;
}
