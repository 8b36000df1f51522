/* The page's files, compiled in. */
#include "web/server.h"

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

#define EMBED_FILE(symbol, name) \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"web/page/" name \
		"\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")));

EMBED_FILE(page_html, "index.html")
EMBED_FILE(page_css, "style.css")
EMBED_FILE(page_icon, "icon.svg")
#define F(name) EMBED_FILE(page_##name##_js, #name ".js")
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
