#include "core/base/err.h"

#include <stdarg.h>
#include <stdio.h>

void err_word(struct err *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->msg, sizeof err->msg, format, args);
	va_end(args);
	err->code = E_OTHER;
}

void err_prepend(struct err *err, const char *format, ...)
{
	char context[sizeof err->msg / 2];
	struct err inner = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof context, format, args);
	va_end(args);
	err_word(err, "%s: %s", context, inner.msg);
	err->code = inner.code;
}

const char *err_text(int code)
{
	switch (code) {
#define F(name, number, text) \
	case number: \
		return text;
		ERR_CODES(F)
#undef F
	default:
		return NULL;
	}
}
